// The atlas's UMAP.
process LAY_OUT {
    label 'compute'

    input:
    val job
    path 'integrated'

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
