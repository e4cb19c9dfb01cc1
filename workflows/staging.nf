// Which of the user's files a task gets, and by what path.

def entries(folder) {
    folder.isDirectory() ? folder.list().toList().sort().collect { name -> folder.resolve(name) } : []
}

def filesUnder(path) {
    path.isDirectory() ? entries(path).collectMany { entry -> filesUnder(entry) } : [path]
}

def listing(root) {
    filesUnder(root).collect { path -> "${path.toUriString()} ${path.size()} ${path.lastModified()}" }.join('\n')
}

// What to stage for one path of the samplesheet: a zarr store whole, Matrix Market file by file.
// engine/checksums.py picks the same files.
def members(source) {
    def path = file(source, glob: false)
    def matrix = source =~ /(?is)^(.*\/)([^\/]*?)(matrix)?\.mtx(\.gz)?$/
    if (!path.exists()) {
        return []
    }
    if (path.isDirectory() && !['zarr.json', '.zgroup'].any { name -> path.resolve(name).exists() }) {
        def folder = source.replaceAll('/+$', '')
        return entries(path)
            .collectMany { entry -> entry.isDirectory() ? entries(entry).collect { inner -> "${entry.name}/${inner.name}" } : [entry.name] }
            .findAll { name -> name =~ /(?i)(\.mtx|(barcodes|features|genes)\.(tsv|txt|csv))(\.gz)?$/ && path.resolve(name.toString()).exists() }
            .collect { name -> "${folder}/${name}".toString() }
    }
    if (!matrix.matches()) {
        return [source]
    }
    [source] + siblings(path, matrix.group(2)).collect { name -> matrix.group(1) + name }
}

def siblings(matrix, prefix) {
    // A web server has no listing, so the usual names are tried.
    def usual = ['barcodes', 'features', 'genes'].collectMany { kind -> [prefix + kind + '.tsv', prefix + kind + '.tsv.gz'] }
    def names = matrix.scheme in ['http', 'https', 'ftp'] ? usual : entries(matrix.parent).collect { path -> path.name }
    names.findAll { name ->
        name.startsWith(prefix)
            && name.substring(prefix.size()) ==~ /(?i)[._-]?(barcodes|features|genes)\.(tsv|txt|csv)(\.gz)?/
            && matrix.resolveSibling(name).exists()
    }
}

// Nextflow writes paths into shell scripts and container mounts without escaping these characters.
def isAwkward(path) {
    path.toString().find(/[$*?\[\]{}:,"'\p{Cntrl}]/) != null
}

// The path itself, or a plainly named twin in the work folder: hard links if possible, else a copy.
// A store with symbolic links gets a twin too, since a container would not see their targets.
def stageable(path) {
    def real = resolved(path)
    def files = filesUnder(real)
    if (!isAwkward(real) && files.every { member -> resolved(member) == member }) {
        return real
    }
    def folder = workflow.workDir.resolve("inputs/${listing(real).md5()}")
    def twin = folder.resolve('twin_' + real.name.replaceAll(/[^\w.]/, '_').takeRight(100))
    if (!folder.resolve('complete').exists()) {
        folder.deleteDir()
        files.each { member -> linkOrCopy(resolved(member), member == real ? twin : twin.resolve(real.relativize(member).toString())) }
        folder.resolve('complete').text = ''
    }
    twin
}

def resolved(path) {
    path.scheme == 'file' ? path.toRealPath() : path
}

def linkOrCopy(source, target) {
    target.parent.mkdirs()
    try {
        java.nio.file.Files.createLink(target, source)
    }
    catch (Exception _across_file_systems) {
        source.copyTo(target)
    }
}
