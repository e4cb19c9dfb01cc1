// The results folder, kept by the same rules as atlasmith/engine/publish.py.

include { entries; filesUnder } from './staging.nf'

// A stub run's empty files must not replace real results.
def resultsFolder(outdir) {
    workflow.stubRun ? file(outdir, glob: false).resolve('stub') : file(outdir, glob: false)
}

def manifest(outdir) {
    outdir.resolve('pipeline_info/files.txt')
}

def published(outdir) {
    def names = manifest(outdir).exists() ? manifest(outdir).readLines() : []
    names.findAll { name -> name && !name.startsWith('/') && !name.tokenize('/').contains('..') }
}

// Copy everything first and rename it into place after, so a kill or a full disk harms nothing.
// An object store has no rename, and needs none: an upload appears whole or not at all.
def publish(folders, outdir) {
    def files = folders.findAll { folder -> folder.exists() }.collectEntries { folder ->
        filesUnder(folder).collectEntries { path -> [folder.relativize(path).toString(), path] }
    }
    def names = files.keySet().toList()
    def earlier = published(outdir)
    def incoming = outdir.scheme == 'file' ? outdir.resolve('.incoming') : null
    incoming?.deleteDir()
    try {
        files.each { name, path -> incoming && copy(path, incoming.resolve(name)) }
        // Until the end the manifest lists old and new, so that a rerun can clear up after a kill.
        writeManifest(outdir, earlier + names)
    }
    catch (Exception failure) {
        incoming?.deleteDir()
        error("Could not write to ${outdir.toUriString()}: ${failure.message}. Earlier results there are unharmed. Mend that, and run again with -resume.")
    }
    (earlier - names).each { name -> remove(outdir.resolve(name), outdir) }
    files.each { name, path -> incoming ? rename(incoming.resolve(name), outdir.resolve(name)) : copy(path, outdir.resolve(name)) }
    writeManifest(outdir, names)
    incoming?.deleteDir()
}

def copy(source, target) {
    target.parent.mkdirs()
    source.copyTo(target)
}

def rename(source, target) {
    target.parent.mkdirs()
    java.nio.file.Files.move(source, target, java.nio.file.StandardCopyOption.ATOMIC_MOVE)
}

// With any folders that this leaves empty.
def remove(path, outdir) {
    path.delete()
    if (path.parent != outdir && !entries(path.parent)) {
        remove(path.parent, outdir)
    }
}

def writeManifest(outdir, names) {
    def draft = outdir.scheme == 'file' ? outdir.resolve('.incoming/files.txt') : manifest(outdir)
    draft.parent.mkdirs()
    draft.text = names.toUnique().sort().collect { name -> "${name}\n" }.join()
    if (draft != manifest(outdir)) {
        rename(draft, manifest(outdir))
    }
}

// Such a run waits for its running tasks, which a second error would kill.
// Nextflow closes a failed task's channels just before it cancels the run, so that gets time to show.
def isFailing() {
    (1..50).any { _attempt ->
        sleep(100)
        nextflow.Global.session.isCancelled()
    }
}

// Copy a file that the user is to fill in, never over one that they may have edited.
def offer(draft, outdir) {
    def target = (1..1000)
        .collect { n -> outdir.resolve("${draft.baseName}${n > 1 ? '_' + n : ''}.${draft.extension}") }
        .find { path -> !path.exists() || path.bytes == draft.bytes }
    copy(draft, target)
}

// What only Nextflow knows of the run.
def describeLaunch(target) {
    def facts = [
        nextflow: nextflow.version.toString(),
        command: workflow.commandLine,
        profile: workflow.profile,
        repository: workflow.repository,
        commit: workflow.commitId,
        container: params.container,
        gpu_container: params.gpu_container,
    ]
    target.parent.mkdirs()
    target.text = groovy.json.JsonOutput.prettyPrint(groovy.json.JsonOutput.toJson(facts)) + '\n'
}
