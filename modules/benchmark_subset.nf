// The benchmark's cells, genes and withheld labels, and all that its runs share.
process BENCHMARK_SUBSET {
    label 'compute'

    input:
    val job
    path 'merged'
    path 'normalised'

    output:
    path 'out'

    script:
    """
    benchmark_subset.py --threads ${task.cpus} --merged merged --normalised normalised <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
