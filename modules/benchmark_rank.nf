// Score the controls, rank the runs and recommend one.
process BENCHMARK_RANK {
    label 'compute'

    input:
    val job
    path scored, stageAs: 'scored?'
    path 'subset'

    output:
    path 'out'

    script:
    """
    benchmark_rank.py --threads ${task.cpus} --scored ${scored} --subset subset <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
