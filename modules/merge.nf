include { cellsIn } from '../workflows/sizes.nf'

// The studies' kept cells in one count matrix, on one list of genes.
process MERGE {
    tag "${meta.name}"
    label 'streaming'
    ext cells: { cellsIn(parts) }

    input:
    tuple val(job), path(files, stageAs: 'staged?')
    tuple val(meta), path(parts, stageAs: 'part?'), path(studies, stageAs: 'study?')

    output:
    tuple val(meta), path('out')

    script:
    """
    merge.py --threads ${task.cpus} --parts ${parts} --studies ${studies} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
