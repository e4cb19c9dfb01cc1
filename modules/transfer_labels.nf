include { cellsGuessed; cellsIn } from '../workflows/sizes.nf'

// Label the mapped cells from their reference neighbours, and write query.h5ad.
process TRANSFER_LABELS {
    label 'compute'
    ext cells: { cellsIn(queries) + cellsGuessed(reference) }

    input:
    val job
    tuple val(metas), path(queries, stageAs: 'query?'), path(mapped, stageAs: 'mapped?')
    path reference, stageAs: 'reference'
    path atlas, stageAs: 'atlas'

    output:
    path 'out'

    script:
    """
    transfer_labels.py --threads ${task.cpus} --queries ${queries} --mapped ${mapped} \\
        --reference reference --atlas ${atlas} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    touch out/cells.h5ad out/results/query.h5ad
    """
}
