// Join the steps' tables, and draw the report and its figures.
process REPORT {
    label 'streaming'

    input:
    val job
    path 'cells'
    path tables, stageAs: 'tables?'

    output:
    path 'out'

    script:
    """
    report.py --threads ${task.cpus} --cells cells --tables ${tables} <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    touch out/results/report.html
    """
}
