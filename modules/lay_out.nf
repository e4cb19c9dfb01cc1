include { cellsIn } from '../workflows/sizes.nf'

// The atlas's UMAP.
process LAY_OUT {
    label 'compute'
    ext cells: { cellsIn(integrated) }

    input:
    val job
    path integrated, stageAs: 'integrated'

    output:
    path 'out'

    script:
    """
    lay_out.py --threads ${task.cpus} --integrated integrated <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
