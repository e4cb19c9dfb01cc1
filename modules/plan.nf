// Convert and check the parameters, read the samplesheet, and plan every task.
process PLAN {
    cache false

    input:
    tuple val(job), path(files, stageAs: 'staged?')
    path 'source'

    output:
    path 'out'

    script:
    """
    plan.py --threads ${task.cpus} --source source <<< '${job}'
    """
}
