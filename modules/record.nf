include { cellsGuessed } from '../workflows/sizes.nf'

// Note the versions, the parameters and the checksums of the inputs.
process RECORD {
    ext cells: { cellsGuessed(files) }

    input:
    tuple val(job), path(files, stageAs: 'staged?')

    output:
    path 'out'

    script:
    """
    record.py --threads ${task.cpus} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
