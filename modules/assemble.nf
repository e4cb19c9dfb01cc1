include { cellsIn } from '../workflows/sizes.nf'

// Write atlas.h5ad and cells.h5ad.
process ASSEMBLE {
    label 'streaming'
    ext cells: { cellsIn(merged) }

    input:
    val job
    path merged, stageAs: 'merged'
    path 'normalised'
    path 'genes'
    path 'integrated'
    path 'laid_out'
    path 'annotated'

    output:
    path 'out'

    script:
    """
    assemble.py --threads ${task.cpus} --merged merged --normalised normalised --genes genes \\
        --integrated integrated --laid_out laid_out --annotated annotated <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    touch out/results/atlas.h5ad out/results/cells.h5ad
    """
}
