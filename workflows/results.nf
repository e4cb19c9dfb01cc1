// The results folder, kept by the same rules as atlasmith/engine/publish.py.

include { entries; filesUnder } from './jobs.nf'

def manifest(outdir) {
    outdir.resolve('pipeline_info/files.txt')
}

def published(outdir) {
    def names = manifest(outdir).exists() ? manifest(outdir).readLines() : []
    names.findAll { name -> name && !name.startsWith('/') && !name.tokenize('/').contains('..') }
}

// Copy everything first and rename it into place after, so a kill or a full disk harms nothing.
def publish(folders, outdir) {
    def incoming = outdir.resolve('.incoming')
    def names = []
    incoming.deleteDir()
    folders.each { folder ->
        filesUnder(folder).each { path ->
            names << folder.relativize(path).toString()
            incoming.resolve(names.last()).parent.mkdirs()
            path.copyTo(incoming.resolve(names.last()))
        }
    }
    def earlier = published(outdir)
    record(outdir, earlier + names)
    (earlier - names).each { name ->
        def stale = outdir.resolve(name)
        stale.delete()
        if (stale.parent != outdir && !entries(stale.parent)) {
            stale.parent.delete()
        }
    }
    names.unique().each { name ->
        outdir.resolve(name).parent.mkdirs()
        incoming.resolve(name).moveTo(outdir.resolve(name))
    }
    record(outdir, names)
    incoming.deleteDir()
}

def record(outdir, names) {
    manifest(outdir).parent.mkdirs()
    manifest(outdir).text = names.toUnique().sort().collect { name -> "${name}\n" }.join()
}

// Copy a file that the user is to fill in, never over one that they may have edited.
def offer(draft, outdir) {
    def target = (1..1000)
        .collect { n -> outdir.resolve("${draft.baseName}${n > 1 ? '_' + n : ''}.${draft.extension}") }
        .find { path -> !path.exists() || path.text == draft.text }
    outdir.mkdirs()
    draft.copyTo(target)
}
