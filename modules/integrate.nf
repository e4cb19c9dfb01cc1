include { cellsIn; onGpu } from '../workflows/sizes.nf'

// The final integration of all cells: by default scVI, then scANVI.
process INTEGRATE {
    label 'compute'
    label 'gpu'
    ext cells: { cellsIn(genes) }, gpu: { onGpu(job) }

    input:
    val job
    path genes, stageAs: 'genes'
    path ranked, stageAs: 'ranked'

    output:
    path 'out'

    script:
    """
    integrate.py --threads ${task.cpus} --genes genes --ranked ${ranked} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results/model
    touch out/results/model/model.pt
    """
}
