"""Derive the bundled table of human genes from Bioconductor's org.Hs.eg.db.

    apt-get install r-bioc-org.hs.eg.db
    python scripts/derive_gene_table.py

The same database always gives the same table. Its first line records the versions.
"""

import argparse
import gzip
import re
import sqlite3
from collections import defaultdict
from pathlib import Path

PACKAGE = Path("/usr/lib/R/site-library/org.Hs.eg.db")
TABLE = Path(__file__).parent.parent / "src/atlasmith/harmonise/data/human_genes.tsv.gz"

# NCBI links no Ensembl ids to the mitochondrial RNAs, and these two are among the most abundant.
MITOCHONDRIAL_IDS = {"MT-RNR1": "ENSG00000211459", "MT-RNR2": "ENSG00000210082"}


def mitochondrial_symbol(symbol: str) -> str:
    """NCBI has COX1, CYTB and TRNF where HGNC and Ensembl have MT-CO1, MT-CYB and MT-TF."""
    return "MT-" + symbol.replace("COX", "CO").replace("CYTB", "CYB").replace("TRN", "T")


def is_usable(alias: str, symbol: str, gene_type: str) -> bool:
    """NCBI does not tell former symbols from other aliases."""
    # It gives SEPT2 to SEPTIN6 too, but HGNC renamed each SEPTn to SEPTINn.
    if septin := re.fullmatch(r"SEPT(\d+)", alias):
        return symbol == f"SEPTIN{septin[1]}"
    # It folds some antisense RNAs into a coding neighbour, which aligners count apart.
    if gene_type == "protein-coding" and re.search(r"-AS\d+$", alias):
        return False
    return bool(re.fullmatch(r"[\w.@-]+", alias))


def derive(package: Path) -> str:
    database = sqlite3.connect(f"file:{package}/extdata/org.Hs.eg.sqlite?mode=ro", uri=True)
    query = database.execute
    symbols = dict(query("SELECT _id, symbol FROM gene_info"))
    types = dict(query("SELECT _id, gene_type FROM genetype"))
    for (gene,) in query("SELECT _id FROM chromosomes WHERE chromosome = 'MT'"):
        symbols[gene] = mitochondrial_symbol(symbols[gene])
    by_ncbi = set(query("SELECT _id, ensembl_id FROM ncbi2ensembl"))
    by_ensembl = set(query("SELECT _id, ensembl_id FROM ensembl2ncbi"))

    def support(gene: int, ensembl_id: str) -> tuple[bool, ...]:
        link, symbol = (gene, ensembl_id), symbols[gene]
        is_named, is_coding = not symbol.startswith("LOC"), types[gene] == "protein-coding"
        return link in by_ncbi, link in by_ensembl, is_named, is_coding, "-" not in symbol

    # An id that is linked to several genes goes to the best supported, and to none in a tie.
    claims = defaultdict(list)
    for gene, ensembl_id in set(query("SELECT _id, ensembl_id FROM ensembl")):
        claims[ensembl_id].append((support(gene, ensembl_id), symbols[gene]))
    ids = defaultdict(list)
    for ensembl_id, claimants in claims.items():
        (best, symbol), *others = sorted(claimants, reverse=True)
        if not others or others[0][0] < best:
            ids[symbol].append((best[0], ensembl_id))
    for symbol, ensembl_id in MITOCHONDRIAL_IDS.items():
        ids[symbol].append((True, ensembl_id))

    aliases = defaultdict(set)
    for gene, alias in query("SELECT _id, alias_symbol FROM alias"):
        if is_usable(alias, symbols[gene], types[gene]):
            aliases[symbols[gene]].add(alias)
            if date := re.fullmatch(r"(SEPT|MARCH?)(\d+)", alias):  # as spreadsheets save them
                aliases[symbols[gene]].add(f"{date[2]}-{date[1][:3].title()}")

    version = re.findall(r"(?m)^Version: (\S+)", (package / "DESCRIPTION").read_text())[0]
    dates = dict(query("SELECT name, value FROM metadata"))
    lines = [
        f"# org.Hs.eg.db {version} (Marc Carlson, Artistic-2.0): "
        f"NCBI Gene {dates['EGSOURCEDATE']}, Ensembl {dates['ENSOURCEDATE']}",
        "symbol\tgene_id\tother_ids\taliases",
    ]
    current = set(symbols.values())
    is_gene = {
        symbols[g] for g, kind in types.items() if kind not in ("unknown", "biological-region")
    }
    for symbol in sorted(is_gene | set(ids)):
        linked = sorted(ensembl_id for _, ensembl_id in ids[symbol])
        main = [ensembl_id for is_ncbi, ensembl_id in ids[symbol] if is_ncbi] or linked
        main = main if len(main) == 1 else []
        rest = [ensembl_id for ensembl_id in linked if ensembl_id not in main]
        former = sorted(aliases[symbol] - current)
        if linked or former or not symbol.startswith("LOC"):
            lines.append("\t".join([symbol, "".join(main), ",".join(rest), ",".join(former)]))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--package", type=Path, default=PACKAGE, help="the installed R package")
    parser.add_argument("--out", type=Path, default=TABLE)
    arguments = parser.parse_args()
    arguments.out.write_bytes(gzip.compress(derive(arguments.package).encode(), mtime=0))
