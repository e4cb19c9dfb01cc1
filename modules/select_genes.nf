include { cellsIn } from '../workflows/sizes.nf'

// The final model's variable genes, and their counts.
process SELECT_GENES {
    label 'streaming'
    ext cells: { cellsIn(merged) }

    input:
    val job
    path merged, stageAs: 'merged'
    path 'normalised'
    path ranked, stageAs: 'ranked'

    output:
    path 'out'

    script:
    """
    select_genes.py --threads ${task.cpus} --merged merged --normalised normalised --ranked ${ranked} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
