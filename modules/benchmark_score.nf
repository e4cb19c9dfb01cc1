include { retryOrGoOn } from '../workflows/failures.nf'
include { cellsIn } from '../workflows/sizes.nf'

// The metrics of one run's outputs.
process BENCHMARK_SCORE {
    tag "${meta.name}"
    label 'compute'
    ext cells: { cellsIn(subset) }
    errorStrategy { retryOrGoOn(task, meta.name) }

    input:
    val job
    tuple val(meta), path('integrated')
    path subset, stageAs: 'subset'

    output:
    tuple val(meta), path('out')

    script:
    """
    benchmark_score.py --threads ${task.cpus} --integrated integrated --subset subset <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
