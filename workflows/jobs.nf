// A job is a task's arguments as planned in Python. It reaches the script as one line of JSON.

include { listing; members; stageable } from './staging.nf'

// The JSON holds no single quote, so between single quotes it is plain text to the shell.
def asText(value) {
    groovy.json.JsonOutput.toJson(value).replace("'", '\\u0027')
}

def fromText(text) {
    settled(new groovy.json.JsonSlurper().parseText(text))
}

// The parser's maps keep their order, but fill in on first use, which is not safe across threads.
def settled(value) {
    if (value instanceof Map) {
        return value.collectEntries { name, item -> [(name): settled(item)] }
    }
    value instanceof List ? value.collect { item -> settled(item) } : value
}

def job(plan, step) {
    plan.map { it -> asText(it.jobs[step]) }
}

def stagedJob(plan, step) {
    plan.map { it -> withFiles(it.jobs[step]) }
}

// Under --final_method best, only the ranking can say whether the final method has use for a GPU.
def finalJob(plan, best) {
    def jobs = plan.combine(best.map { ranked -> [ranked] }).map { it, ranked ->
        def method = ranked ? fromText(ranked.resolve('best.json').text).method : null
        asText(it.jobs.integrate + (method && !(method in it.networks) ? [device: 'cpu'] : [:]))
    }
    jobs.first()
}

// The job as text, and the user's files that it needs. Missing ones are left for CHECK to report.
def withFiles(planned) {
    def sources = planned.files.collectMany { source -> members(source) }.unique()
    def paths = sources.collect { source -> stageable(file(source, glob: false)) }
    // Nextflow's cache sees a folder's own size and time, but not its contents.
    def contents = paths.findAll { path -> path.isDirectory() }.collect { store -> listing(store).md5() }
    [asText(planned + [staged: sources, contents: contents]), paths]
}

// Tasks finish in any order; results must not depend on it. `items` start with a meta map, and
// `keys` are their keys as planned. No task is told its place, so inserting one reruns no other.
def inOrder(items, keys) {
    items.toList().map { all -> [all] }
        .combine(keys.map { planned -> [planned] })
        .flatMap { all, planned -> all.sort(false) { item -> planned.indexOf(item[0].key) } }
}
