include { cellsIn } from '../workflows/sizes.nf'

// One study's labels, samples, datasets and cell filters.
process PREPARE {
    tag "${meta.name}"
    label 'streaming'
    ext cells: { cellsIn(parts) }

    input:
    tuple val(meta), val(job), path(files, stageAs: 'staged?'), path(parts, stageAs: 'part?')

    output:
    tuple val(meta), path('out')

    script:
    """
    prepare.py --threads ${task.cpus} --parts ${parts} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
