// What a task's inputs say about its needs. Only directives use these, so no cache key holds them.

include { fromText   } from './jobs.nf'
include { filesUnder } from './staging.nf'

def asList(staged) {
    (staged instanceof Path ? [staged] : staged).collect { path -> path.toRealPath() }
}

// The cells in earlier tasks' folders, as engine/task.py noted them.
def cellsIn(folders) {
    asList(folders).sum(0) { out -> noted(out) }
}

def noted(out) {
    out.resolve('n_cells.txt').exists() ? out.resolve('n_cells.txt').text as Long : 0
}

// The most cells of any task that wrote one of these folders.
def cellsBeside(tables) {
    asList(tables).collect { folder -> noted(folder.parent) }.max()
}

// A guess at the largest of the user's files: a cell takes about 4 kB once compressed. R's files
// are read whole, not streamed, so they count for more.
def cellsGuessed(files) {
    def guesses = asList(files).collect { path ->
        filesUnder(path).sum(0) { member -> member.size() }.intdiv(path.name =~ /(?i)\.rds(\.gz)?$/ ? 400 : 4000)
    }
    guesses.max() ?: 0
}

def onGpu(job) {
    fromText(job).device == 'cuda'
}
