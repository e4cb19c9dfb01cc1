include { retryOrGoOn } from '../workflows/failures.nf'
include { cellsIn; onGpu } from '../workflows/sizes.nf'

// A benchmark run of a method that trains a network.
process BENCHMARK_TRAIN {
    tag "${meta.name}"
    label 'compute'
    label 'gpu'
    ext cells: { cellsIn(subset) }, gpu: { onGpu(job) }
    errorStrategy { retryOrGoOn(task, meta.name) }

    input:
    tuple val(meta), val(job), path(start, stageAs: 'start')
    path subset, stageAs: 'subset'

    output:
    tuple val(meta), path('out')

    script:
    """
    benchmark_run.py --threads ${task.cpus} --max_memory '${task.resourceLimits?.memory ?: ''}' \\
        --subset subset --start ${start} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
