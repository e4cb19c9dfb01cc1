include { retryOrGoOn } from '../workflows/failures.nf'
include { cellsIn } from '../workflows/sizes.nf'

// One integration method on one view of the benchmark's cells.
process BENCHMARK_RUN {
    tag "${meta.name}"
    label 'compute'
    ext cells: { cellsIn(subset) }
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
