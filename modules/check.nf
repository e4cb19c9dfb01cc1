include { cellsGuessed } from '../workflows/sizes.nf'

// Find every problem with the inputs before any heavy work.
process CHECK {
    ext cells: { cellsGuessed(files) }

    input:
    tuple val(job), path(files, stageAs: 'staged?')

    output:
    path 'out'

    script:
    """
    check.py --threads ${task.cpus} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
