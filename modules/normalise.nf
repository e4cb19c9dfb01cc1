// SCRAN size factors.
process NORMALISE {
    label 'compute'

    input:
    val job
    path 'merged'

    output:
    path 'out'

    script:
    """
    normalise.py --threads ${task.cpus} --merged merged <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
