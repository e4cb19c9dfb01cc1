include { cellsBeside } from '../workflows/sizes.nf'

// Join the steps' tables, and draw the report and its figures.
process REPORT {
    label 'streaming'
    ext cells: { cellsBeside(tables) }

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
