// A benchmark task that fails has no output, so its reason travels to the ranking as a note.
// Nextflow caches no failure: -resume tries the run again, with whatever resources it then has.

include { entries } from './staging.nf'

def notes() {
    workflow.workDir.resolve("failures/${workflow.sessionId}/${workflow.runName}")
}

// The error strategy of such a task. Status 2 is the user's to mend, such as a missing GPU.
def retryOrGoOn(task, name) {
    if (task.exitStatus == null || task.exitStatus == 2) {
        return 'finish'
    }
    if (task.ext.killed && task.attempt <= 3) {
        return 'retry'
    }
    notes().mkdirs()
    notes().resolve(name).text = reason(task)
    return 'ignore'
}

def reason(task) {
    if (task.ext.killed) {
        def limits = [task.memory, task.time].findAll().join(' and ')
        return "its task was killed ${task.attempt} times, most likely for memory or time; the last had ${limits}"
    }
    def errors = task.workDir.resolve('.command.err')
    def said = errors.exists() ? errors.readLines().findAll() : []
    def own = said.reverse().find { line -> line.startsWith('Failed: ') }
    own ? own - 'Failed: ' : (["its task ended with status ${task.exitStatus}"] + said.takeRight(1)).join(': ').take(300)
}

def reasons() {
    entries(notes()).collectEntries { note -> [note.name, note.text] }
}
