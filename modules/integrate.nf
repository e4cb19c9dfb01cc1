// The final integration of all cells: by default scVI, then scANVI.
process INTEGRATE {
    label 'compute'
    label 'gpu'

    input:
    val job
    path 'genes'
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
    """
}
