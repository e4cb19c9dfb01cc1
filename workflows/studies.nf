include { inOrder; withFiles } from './jobs.nf'
include { READ    } from '../modules/read.nf'
include { PREPARE } from '../modules/prepare.nf'

// Read each file, then prepare each study as soon as its own files are read.
workflow STUDIES {
    take:
    plan

    main:
    def rows = plan.flatMap { it ->
        it.jobs.read.collect { row -> [[name: row.name, key: row.key]] + withFiles(row.job) }
    }
    def owners = plan.flatMap { it ->
        it.jobs.prepare.collectMany { study -> study.parts.collect { key -> tuple(key, groupKey(study, study.parts.size())) } }
    }
    def read = READ(rows)
        .map { meta, out -> tuple(meta.key, out) }
        .join(owners)
        .map { key, out, study -> tuple(study, key, out) }
        .groupTuple()
        .map { group, keys, outs ->
            def study = group.getGroupTarget()
            tuple([name: study.name, key: study.key], study.job, study.parts.collect { key -> outs[keys.indexOf(key)] })
        }
    def prepared = PREPARE(read.map { meta, job, parts -> [meta] + withFiles(job) + [parts] })
    def ordered = inOrder(
        read.map { meta, _job, parts -> tuple(meta, parts) }.join(prepared, failOnMismatch: true),
        plan.map { it -> it.jobs.prepare.collect { study -> study.key } },
    )

    emit:
    studies = ordered
    folders = ordered.flatMap { _meta, parts, out -> parts + [out] }
}
