// One integration method on one view of the benchmark's cells.
process BENCHMARK_RUN {
    tag "${meta.name}"
    label 'compute'
    label 'optional'

    input:
    tuple val(meta), val(job), path(start, stageAs: 'start')
    path 'subset'

    output:
    tuple val(meta), path('out')

    script:
    """
    benchmark_run.py --threads ${task.cpus} --subset subset --start ${start} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
