include { copy; describeLaunch; publish } from '../workflows/results.nf'

// Put the steps' results in the user's folder, once every step has succeeded.
process PUBLISH {
    executor 'local'
    cache false
    // The files are in place by then. This only announces those of tower.yml to Seqera Platform.
    publishDir path: { outdir }, mode: 'copy', overwrite: false

    input:
    val outdir
    val folders
    val report

    output:
    path '{report.html,qc/*.csv,benchmark/*.csv}'

    exec:
    def results = report.resolve('results')
    describeLaunch(task.workDir.resolve('launch/pipeline_info/nextflow.json'))
    publish(folders.collect { out -> out.resolve('results') } + [results, task.workDir.resolve('launch')], outdir)
    ['report.html', 'qc/filters.csv', 'qc/warnings.csv', 'benchmark/ranking.csv']
        .findAll { name -> results.resolve(name).exists() }
        .each { name -> copy(results.resolve(name), task.workDir.resolve(name)) }
    log.info("The results are in ${outdir.toUriString()}")
}
