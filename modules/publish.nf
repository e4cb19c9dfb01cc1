include { publish } from '../workflows/results.nf'

// Put the steps' results in the user's folder, once every step has succeeded.
process PUBLISH {
    executor 'local'
    cache false

    input:
    val outdir
    val folders

    output:
    val outdir

    exec:
    publish(folders.collect { out -> out.resolve('results') }, file(outdir, glob: false))
    log.info("The results are in ${outdir}")
}
