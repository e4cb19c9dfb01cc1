import gzip
import runpy
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.count_files import real_genes

from atlasmith import InputError
from atlasmith.harmonise.genes import match_genes, resolve_genes
from atlasmith.harmonise.genes_check import check_genes
from atlasmith.harmonise.genes_table import human_genes, symbols_for
from atlasmith.harmonise.genes_universe import read_universe
from atlasmith.inputs.features import describe_features
from atlasmith.inputs.probe import Probe
from atlasmith.inputs.row import Row
from atlasmith.parameters.genes import GeneSettings

ACTB, H3_3B, SEPTIN2 = "ENSG00000075624", "ENSG00000132475", "ENSG00000168385"
NEW = ["ENSG00090000001", "ENSG00090000002"]
GENES = real_genes(200)
MOUSE = pd.Series([f"ENSMUSG{n:011d}" for n in range(200)], index=GENES.index.str.title())


def var(names, **columns):
    return pd.DataFrame({k: list(v) for k, v in columns.items()}, index=list(names))


def symbols(*tables):
    return [list(t["symbol"]) for t in resolve_genes([describe_features(t) for t in tables])]


def checked(*tables, **settings):
    probes = [
        Probe(Row(study=f"s{n}", path=f"{n}.h5ad"), "X", (0, len(t)), var([]), describe_features(t))
        for n, t in enumerate(tables)
    ]
    return check_genes(probes, GeneSettings(**settings))


def test_the_bundled_table_is_what_its_script_derives():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/derive_gene_table.py"))
    if not script["PACKAGE"].exists():
        pytest.skip("r-bioc-org.hs.eg.db is not installed")
    derived = script["derive"](script["PACKAGE"])
    if human_genes().version not in derived.splitlines()[0]:
        pytest.skip("another version of r-bioc-org.hs.eg.db is installed")
    assert gzip.decompress(script["TABLE"].read_bytes()).decode() == derived


def test_symbols_for_ids():
    ids = [ACTB, f"{H3_3B}.10", "ENSG00000198804", "ENSG00000210082", NEW[0]]
    assert list(symbols_for(ids)) == ["ACTB", "H3-3B", "MT-CO1", "MT-RNR2", ""]


@pytest.mark.parametrize(
    "table",
    [
        var([ACTB, H3_3B, SEPTIN2]),
        var([f"{ACTB}.17", f"{H3_3B}.9", f"{SEPTIN2}.2_PAR_Y"]),
        var(["ACTB", "H3F3B", "SEPT2"]),
        var(["ACTB", "H3.3B", "2-Sep"]),
        var([f"{ACTB}_ACTB", f"H3F3B|{H3_3B}", "GRCh38_SEPT2"]),
        var("012", gene_name=["ACTB", "H3F3B", "SEPT2"]),
        var(["GAPDH", "x", "y"], anything=[ACTB, H3_3B, SEPTIN2]),
    ],
)
def test_every_way_to_name_a_gene_gives_its_current_symbol(table):
    (genes,) = resolve_genes([describe_features(table)])
    assert list(genes["symbol"]) == ["ACTB", "H3-3B", "SEPTIN2"]
    assert list(genes["gene_id"]) == [ACTB, H3_3B, SEPTIN2]


def test_an_ambiguous_alias_is_never_guessed():
    assert set(human_genes().aliases["TAZ"]) == {"TAFAZZIN", "WWTR1"}
    old = var(["TAZ", "ACTB"])
    assert symbols(old, var(["TAFAZZIN", "WWTR1"]))[0] == ["TAZ", "ACTB"]
    assert symbols(old, var(["TAZ"], id=["ENSG00000102125"]))[0] == ["TAFAZZIN", "ACTB"]


def test_a_whole_annotation_rules_out_the_meanings_that_it_lists():
    rest = real_genes(11_000).index.difference(["TAFAZZIN", "WWTR1"])
    assert symbols(var(["TAZ", *rest]))[0][0] == "TAZ"
    whole, panel = symbols(var(["TAZ", "WWTR1", *rest]), var(["TAZ"]))
    assert whole[0] == panel[0] == "TAFAZZIN"


def test_a_name_that_the_table_lacks_is_found_through_another_file():
    old, new = var(["RP11-1A1.1"], id=NEW[:1]), var(["AC000001.1"], id=NEW[:1])
    assert symbols(old, new, var(["AC000001.1"]), var(NEW[:1])) == [["RP11-1A1.1"]] * 4


def test_ids_that_share_a_symbol_stay_apart_unless_one_replaced_the_other():
    both = var(["ACTB-1", "ACTB"], id=[NEW[0], ACTB], symbol=["ACTB", "ACTB"])
    assert symbols(both, var(["ACTB"])) == [[f"ACTB_{NEW[0]}", "ACTB"], ["ACTB"]]
    assert symbols(var(["ACTB"], id=[ACTB]), var(["ACTB"], id=NEW[:1])) == [["ACTB"]] * 2
    first, second = (var(["Y_RNA"], id=[gene_id]) for gene_id in NEW)
    assert symbols(first, second) == [[f"Y_RNA_{gene_id}"] for gene_id in NEW]


def test_mouse_symbols_are_never_given_human_names():
    names = ["Actb", "H3f3b", "Sept2", "mt-Co1", "C2", *MOUSE.index]
    (genes,) = resolve_genes([describe_features(var(names))])
    assert list(genes["symbol"]) == names
    assert set(genes["gene_id"]) == {""}


def test_ensembl_84_symbols_find_their_own_ids(shared):
    path = shared / "hlca" / "Homo_sapiens_GRCh38_84_gene_ids_to_gene_symbol.csv"
    truth = pd.read_csv(path, index_col=0)["gene_name"]
    (genes,) = resolve_genes([describe_features(var(truth))])
    found = genes["gene_id"].to_numpy()
    assert (found != "").sum() > 21_000
    assert (found == truth.index)[found != ""].mean() > 0.98


@given(st.permutations(range(200)), st.integers(1, 200), st.booleans(), st.booleans())
def test_match_genes_finds_each_gene_however_it_is_named(order, n, by_id, versioned):
    reference = var(GENES.index[:100], gene_id=GENES[:100])
    picked = GENES.iloc[order[:n]]
    query = var(picked + ".3" * versioned if by_id else picked.index)
    assert list(match_genes(query, reference)) == [i if i < 100 else -1 for i in order[:n]]


def test_match_genes_takes_the_tables_that_the_steps_write():
    names = ["H3-3B", f"ACTB_{NEW[0]}", "ACTB", "Gfp"]
    reference = var(names, gene_id=[H3_3B, NEW[0], ACTB, ""])
    part = var("0123", symbol=["Gfp", "ACTB", "ACTB", "H3F3B"], gene_id=["", ACTB, NEW[0], ""])
    assert list(match_genes(part, reference)) == [3, 2, 1, 0]


GTF = "#!genome-build GRCh38\n" + "".join(
    f'1\tx\t{kind}\t1\t9\t.\t+\t.\tgene_id "{i}.4"; gene_name "{s}"; gene_type "{biotype}";\n'
    for i, s, biotype in [
        (ACTB, "ACTB", "protein_coding"),
        (NEW[0], "MIR1", "miRNA"),
        (H3_3B, "H3F3B", "IG_V_gene"),
    ]
    for kind in ("gene", "exon")
)


@pytest.mark.parametrize(
    ("name", "text", "has_symbols"),
    [
        ("ids.txt", f"{ACTB}\n{H3_3B}\n", False),
        ("ids.csv", f"\ufeffGene ID\r\n{ACTB}.1\r\n\r\n{H3_3B}\r\n", False),
        ("pairs.csv", f",gene_name\n{ACTB},ACTB\n{H3_3B},H3F3B\n", True),
        ("pairs.csv", f"ACTB;{ACTB}\nH3F3B;{H3_3B}\n", True),
        ("pairs.txt", f"{ACTB} ACTB\n{H3_3B} H3F3B\n", True),
        ("mart.tsv", f"id\ttype\tname\n{ACTB}\tcoding\tACTB\n{H3_3B}\tcoding\tH3F3B\n", True),
        (
            "features.tsv.gz",
            f"{ACTB}\tACTB\tGene Expression\n{H3_3B}\tH3F3B\tGene Expression\n"
            "CD3\tCD3\tAntibody Capture\n",
            True,
        ),
        ("genes.gtf.gz", GTF, True),
    ],
)
def test_every_kind_of_universe(name, text, has_symbols, tmp_path):
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    genes = read_universe(path)
    assert list(genes["own_id"]) == [ACTB, H3_3B]
    assert list(genes["own_symbol"]) == (["ACTB", "H3F3B"] if has_symbols else ["", ""])


@pytest.mark.parametrize("header", ["", "symbol\n"])
def test_a_universe_of_symbols_keeps_its_first_gene(header, tmp_path):
    (tmp_path / "genes.txt").write_text(f"{header}BID\nACTB\nAID\n")
    assert list(read_universe(tmp_path / "genes.txt")["own_symbol"]) == ["BID", "ACTB", "AID"]


def test_the_hlca_universes(shared):
    for path in (shared / "hlca").glob("Homo_sapiens*"):
        assert read_universe(path)["own_id"].nunique() == 33_694


def test_a_missing_or_empty_universe_is_named(tmp_path):
    (tmp_path / "a.gtf").write_text("# nothing\n")
    for name in ("a.gtf", "b.gtf", "c.txt"):
        with pytest.raises(InputError, match=name):
            read_universe(tmp_path / name)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (GENES.index, MOUSE.index, "mouse and the second human"),
        (GENES, MOUSE, "mouse and the second human"),
        (MOUSE, MOUSE.index, "Give --genes"),
        (GENES.index[:110], GENES.index[100:], "different panels"),
        (GENES.index, map(str, range(100)), "row numbers"),
    ],
)
def test_too_small_an_overlap_gives_its_cause(first, second, cause):
    (problem,), _ = checked(var(first), var(second))
    assert cause in problem and "s1 [1.h5ad]" in problem


def test_files_of_one_reference_pass_in_silence():
    assert checked(var(GENES), var(GENES.index), var(GENES.index[:150], id=GENES[:150])) == ([], [])


@pytest.mark.parametrize(
    ("first", "second", "sign"),
    [
        (var(GENES + ".1"), var(GENES + ".2"), "200 shared genes have other id versions"),
        (var([*GENES.index, "H3-3B"]), var([*GENES.index, "H3F3B"]), "other symbols"),
        (var(GENES, genome=["GRCh38"] * 200), var(GENES, genome=["hg19"] * 200), "hg19 against"),
        (var(GENES[:150]), var(GENES[50:]), "50 genes are not in that file"),
    ],
)
def test_different_references_are_reported(first, second, sign):
    problems, (note,) = checked(first, second)
    assert not problems
    assert "different references" in note and sign in note
