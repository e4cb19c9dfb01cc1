// A job is a task's arguments as planned in Python. It reaches the script as one line of JSON.

// The JSON holds no single quote, so between single quotes it is plain text to the shell.
def asText(job) {
    groovy.json.JsonOutput.toJson(job).replace("'", '\\u0027')
}

def job(plan, step) {
    plan.map { it -> asText(it.jobs[step]) }
}

def stagedJob(plan, step) {
    plan.map { it -> withFiles(it.jobs[step]) }
}

// The job as text, and the user's files that it names. Missing ones are left for CHECK to report.
def withFiles(job) {
    def sources = job.files.collectMany { source -> withSiblings(source) }.unique()
    def found = sources.findAll { source -> file(source, glob: false).exists() }
    def paths = found.collect { source -> file(source, glob: false) }
    // Nextflow's cache sees a folder's own size and time, but not its contents.
    def contents = paths.findAll { path -> path.isDirectory() }.collect { folder -> listing(folder).md5() }
    [asText(job + [files: found, contents: contents]), paths]
}

// A matrix.mtx file needs the barcodes and genes that share its prefix.
def withSiblings(source) {
    def parts = (source =~ /(?i)^(.*\/)([^\/]*)matrix\.mtx(\.gz)?$/)
    if (!parts.matches()) {
        return [source]
    }
    def names = entries(file(source, glob: false).parent).collect { path -> path.name }
    def siblings = names.findAll { name -> name.startsWith(parts.group(2)) && name =~ /(?i)(barcodes|genes|features)\./ }
    [source] + siblings.collect { name -> parts.group(1) + name }
}

def entries(folder) {
    folder.isDirectory() ? folder.list().toList().sort().collect { name -> folder.resolve(name) } : []
}

def filesUnder(folder) {
    entries(folder).collectMany { path -> path.isDirectory() ? filesUnder(path) : [path] }
}

def listing(folder) {
    filesUnder(folder).collect { path -> "${folder.relativize(path)} ${path.size()} ${path.lastModified()}" }.join('\n')
}

// Tasks finish in any order; results must not depend on it.
def inOrder(items) {
    items.toSortedList { a, b -> a[0].order <=> b[0].order }.flatMap()
}
