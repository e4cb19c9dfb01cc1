include { inOrder; withFiles } from './jobs.nf'
include { READ    } from '../modules/read.nf'
include { PREPARE } from '../modules/prepare.nf'

// Read each file, then prepare each study as soon as its own files are read.
workflow STUDIES {
    take:
    plan

    main:
    def rows = plan.flatMap { it ->
        it.jobs.read.collect { row -> [[name: row.name, key: row.key, study: row.study, files: row.files]] + withFiles(row.job) }
    }
    def parts = READ(rows)
        .map { meta, out -> tuple(groupKey(meta.study, meta.files), [key: meta.key, out: out]) }
        .groupTuple()
        .map { study, outs -> tuple(study.toString(), outs) }
    def read = plan
        .flatMap { it -> it.jobs.prepare.collect { study -> tuple(study.key, study) } }
        .join(parts, failOnMismatch: true)
        .map { _key, study, outs -> tuple(study, study.parts.collect { key -> outs.find { part -> part.key == key }.out }) }
    // A study's place in the sheet stays out of its tasks, so that inserting another reruns nothing.
    def prepared = PREPARE(read.map { study, outs -> [[name: study.name, key: study.key]] + withFiles(study.job) + [outs] })
    def ordered = inOrder(
        read.map { study, outs -> tuple(study.key, study, outs) }
            .join(prepared.map { meta, out -> tuple(meta.key, out) }, failOnMismatch: true)
            .map { _key, study, outs, out -> tuple([name: study.name, order: study.order], outs, out) }
    )

    emit:
    studies = ordered
    folders = plan.map { it -> it.checked }.concat(ordered.flatMap { _meta, outs, out -> outs + [out] })
}
