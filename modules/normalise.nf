include { cellsIn } from '../workflows/sizes.nf'

// SCRAN size factors.
process NORMALISE {
    label 'compute'
    ext cells: { cellsIn(merged) }

    input:
    val job
    path merged, stageAs: 'merged'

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
