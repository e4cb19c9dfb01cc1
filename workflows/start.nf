include { entries; withFiles; stagedJob } from './jobs.nf'
include { offer; published } from './results.nf'
include { PLAN  } from '../modules/plan.nf'
include { CHECK } from '../modules/check.nf'

// Plan the run and check its inputs. The plan is given out only when nothing is wrong.
workflow START {
    main:
    def given  = givenParameters()
    def outdir = file(given.outdir, glob: false)
    if (!given.input || !file(given.input, glob: false).isFile()) {
        error(given.input ? "--input ${given.input} is not a file." : 'Name a samplesheet with --input.')
    }
    def request = [
        given: groovy.json.JsonOutput.toJson(given),
        samplesheet: [path: given.input],
        files: [given.input],
        present: entries(outdir).collect { path -> path.name },
        earlier: published(outdir),
    ]
    def planned = PLAN(withFiles(request), projectDir.resolve('src/atlasmith')).map { out ->
        stopOnProblems(out, outdir)
        new groovy.json.JsonSlurperClassic().parseText(out.resolve('plan.json').text)
    }
    def checked = CHECK(stagedJob(planned, 'check')).map { out ->
        stopOnProblems(out, outdir)
        out.resolve('tables')
    }
    emit:
    plan = planned.combine(checked).map { it, tables -> it + [checked: tables.parent] }.first()
}

// The parameters as given, but with paths that hold wherever a task runs.
def givenParameters() {
    def schema = new groovy.json.JsonSlurperClassic().parseText(projectDir.resolve('nextflow_schema.json').text)
    def fields = schema['$defs'].values().collectEntries { group -> group['properties'] }
    params.findAll { _name, value -> value != null }.collectEntries { name, value ->
        def is_path = fields[name]?.format && !(value instanceof Boolean)
        def is_plain = value instanceof Number || value instanceof Boolean || value instanceof List
        [name, is_path ? file(value.toString(), glob: false).toUriString() : is_plain ? value : value.toString()]
    }
}

def stopOnProblems(out, outdir) {
    if (out.resolve('problems.txt').exists()) {
        entries(out.resolve('results')).each { draft -> log.info("Wrote ${offer(draft, outdir)}") }
        error(out.resolve('problems.txt').text)
    }
}
