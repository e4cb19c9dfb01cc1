// Nested clusters, markers, consensus labels and covariates.
process ANNOTATE {
    label 'compute'

    input:
    val job
    path 'merged'
    path 'normalised'
    path 'genes'
    path 'integrated'

    output:
    path 'out'

    script:
    """
    annotate.py --threads ${task.cpus} --merged merged --normalised normalised --genes genes --integrated integrated <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
