// A benchmark run of a method that trains a network.
process BENCHMARK_TRAIN {
    tag "${meta.name}"
    label 'compute'
    label 'optional'
    label 'gpu'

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
