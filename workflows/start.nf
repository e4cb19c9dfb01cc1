include { parameterGroups } from './help.nf'
include { fromText; stagedJob; withFiles } from './jobs.nf'
include { offer; published; resultsFolder } from './results.nf'
include { entries } from './staging.nf'
include { PLAN  } from '../modules/plan.nf'
include { CHECK } from '../modules/check.nf'

// Plan the run and check its inputs. The plan is given out only when nothing is wrong.
workflow START {
    main:
    def given  = givenParameters()
    checkLaunch(given)
    def outdir = resultsFolder(given.outdir)
    def named  = [input: given.input] + (given.reference instanceof String ? [cells: "${given.reference}/cells.h5ad", model: "${given.reference}/model/model.pt"] : [:])
    def request = [
        given: groovy.json.JsonOutput.toJson(given),
        paths: named,
        files: named.values().collect { path -> path.toString() },
        present: entries(outdir).collect { path -> path.name },
        earlier: published(outdir),
    ]
    // A samplesheet with some bad rows still has a plan, so that CHECK can look at the others.
    def planned = PLAN(withFiles(request), projectDir.resolve('src/atlasmith')).map { out ->
        if (!out.resolve('plan.json').exists()) {
            stop(problems(out))
        }
        fromText(out.resolve('plan.json').text) + [problems: problems(out)]
    }
    def checked = planned.combine(CHECK(stagedJob(planned, 'check'))).map { it, out ->
        if (it.problems || problems(out)) {
            entries(out.resolve('results')).each { draft -> log.info("Wrote ${offer(draft, outdir).toUriString()}") }
            stop(it.problems + problems(out))
        }
        it + [checked: out]
    }

    emit:
    checked.first()
}

// The parameters as given, but with paths that hold wherever a task runs.
def givenParameters() {
    def fields = parameterGroups().collectEntries { group -> group['properties'] }
    params.findAll { name, value -> value != null && name != 'help' }.collectEntries { name, value ->
        def is_path = fields[name]?.format && !(value instanceof Boolean) && value
        def is_plain = value instanceof Number || value instanceof Boolean || value instanceof List
        [name, is_path ? file(value.toString(), glob: false).toUriString() : is_plain ? value : value.toString()]
    }
}

// What must be right before the first task can run. Python checks all the rest.
def checkLaunch(given) {
    def needs_image = workflow.profile.tokenize(',').intersect(['docker', 'podman', 'singularity', 'apptainer', 'awsbatch', 'googlebatch'])
    def misread = [workflow.workDir, projectDir].find { folder -> folder.toString().find(/[$`"\\\p{Cntrl}]/) }
    if (!(given.input instanceof String) || !file(given.input, glob: false).isFile()) {
        error(given.input instanceof String ? "--input ${given.input} is not a file." : 'Name a samplesheet with --input. --help lists the parameters.')
    }
    if (!(given.outdir instanceof String) || file(given.outdir, glob: false).isFile()) {
        error('--outdir must name a folder.')
    }
    if (needs_image && !given.container) {
        error("-profile ${needs_image.first()} needs an image. Build one with `make containers` and name it with --container.")
    }
    if (misread) {
        error("Nextflow's own scripts would misread the path ${misread}. Keep the pipeline and -work-dir in folders without \$, \", ` or \\ in their names.")
    }
}

def problems(out) {
    out.resolve('problems.txt').exists() ? [out.resolve('problems.txt').text] : []
}

def stop(messages) {
    error(messages.join('\n'))
}
