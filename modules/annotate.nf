include { cellsIn } from '../workflows/sizes.nf'

// Nested clusters, markers, consensus labels and covariates.
process ANNOTATE {
    label 'compute'
    ext cells: { cellsIn(merged) }

    input:
    val job
    path merged, stageAs: 'merged'
    path 'normalised'
    path 'integrated'

    output:
    path 'out'

    script:
    """
    annotate.py --threads ${task.cpus} --merged merged --normalised normalised --integrated integrated <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
