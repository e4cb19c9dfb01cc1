include { cellsIn; onGpu } from '../workflows/sizes.nf'

// Embed one study with the reference's model.
process MAP_STUDY {
    tag "${meta.name}"
    label 'compute'
    label 'gpu'
    ext cells: { cellsIn(query) }, gpu: { onGpu(job) }

    input:
    val job
    tuple val(meta), path(query, stageAs: 'query')
    path 'reference'
    path 'model/model.pt'

    output:
    tuple val(meta), path('out')

    script:
    """
    map_study.py --threads ${task.cpus} --query query --reference reference --model model <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
