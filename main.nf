#!/usr/bin/env nextflow

include { START           } from './workflows/start.nf'
include { STUDIES         } from './workflows/studies.nf'
include { BENCHMARK       } from './workflows/benchmark.nf'
include { MAP_STUDIES     } from './workflows/mapping.nf'
include { entries; inOrder; job; stagedJob } from './workflows/jobs.nf'
include { MERGE           } from './modules/merge.nf'
include { NORMALISE       } from './modules/normalise.nf'
include { SELECT_GENES    } from './modules/select_genes.nf'
include { INTEGRATE       } from './modules/integrate.nf'
include { LAY_OUT         } from './modules/lay_out.nf'
include { ANNOTATE        } from './modules/annotate.nf'
include { ASSEMBLE        } from './modules/assemble.nf'
include { REPORT          } from './modules/report.nf'
include { PUBLISH         } from './modules/publish.nf'

workflow {
    def plan = START()
    def read = STUDIES(plan)
    def made = params.reference ? MAP(plan, read.studies) : BUILD(plan, read.studies)

    def folders = read.folders.concat(made.folders)
    def report = REPORT(job(plan, 'report'), made.cells, folders.map { out -> out.resolve('tables') }.toList())
    PUBLISH(plan.map { it -> it.parameters.outdir }, made.folders.concat(report).toList())
}

workflow BUILD {
    take:
    plan
    studies

    main:
    def everything = studies.toList().map { all ->
        tuple([name: 'all studies'], all.collectMany { it -> it[1] }, all.collect { it -> it[2] })
    }
    def merged     = MERGE(stagedJob(plan, 'merge'), everything).map { _meta, out -> out }
    def normalised = NORMALISE(job(plan, 'normalise'), merged)
    def benchmark  = BENCHMARK(plan, merged, normalised)
    def best       = params.final_method == 'best' ? benchmark.ranked : []
    def genes      = SELECT_GENES(job(plan, 'select_genes'), merged, normalised, best)
    def integrated = INTEGRATE(job(plan, 'integrate'), genes, best)
    def laid_out   = LAY_OUT(job(plan, 'lay_out'), integrated)
    def annotated  = ANNOTATE(job(plan, 'annotate'), merged, normalised, genes, integrated)
    def atlas      = ASSEMBLE(job(plan, 'assemble'), merged, normalised, genes, integrated, laid_out, annotated)

    // Donors kept out of the core are mapped onto it, where the final method leaves a model.
    def results  = atlas.map { out -> out.resolve('results') }
    def model    = integrated.map { out -> out.resolve('results/model') }
    def excluded = merged.combine(model).flatMap { out, weights ->
        def kept_out = weights.exists() ? entries(out.resolve('excluded')) : []
        kept_out.collect { study -> tuple([name: "excluded ${study.name}", order: study.name as Integer], study) }
    }
    def mapping = MAP_STUDIES(plan, excluded, results, model)

    emit:
    cells   = mapping.cells.concat(results.map { folder -> folder.resolve('cells.h5ad') }).first()
    folders = merged.concat(normalised, benchmark.folders, genes, integrated, laid_out, annotated, atlas, mapping.folders)
}

workflow MAP {
    take:
    plan
    studies

    main:
    def reference = plan.map { it -> file(it.parameters.reference, glob: false) }
    def queries   = MERGE(stagedJob(plan, 'merge'), studies)
    def mapping   = MAP_STUDIES(plan, queries, reference, reference.map { folder -> folder.resolve('model') })

    emit:
    cells   = mapping.cells
    folders = inOrder(queries).map { _meta, out -> out }.concat(mapping.folders)
}
