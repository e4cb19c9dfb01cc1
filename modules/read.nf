include { cellsGuessed } from '../workflows/sizes.nf'

// One count file becomes raw counts and QC columns in one layout.
process READ {
    tag "${meta.name}"
    label 'streaming'
    ext cells: { cellsGuessed(files) }

    input:
    tuple val(meta), val(job), path(files, stageAs: 'staged?')

    output:
    tuple val(meta), path('out')

    script:
    """
    read.py --threads ${task.cpus} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
