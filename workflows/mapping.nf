include { inOrder; job    } from './jobs.nf'
include { stageable       } from './staging.nf'
include { MAP_STUDY       } from '../modules/map_study.nf'
include { TRANSFER_LABELS } from '../modules/transfer_labels.nf'

// Map each study alone onto the atlas in `results`, then label them all. With no study, nothing runs.
workflow MAP_STUDIES {
    take:
    plan
    queries
    keys
    results
    model

    main:
    def cells_file = results.map { folder -> stageable(folder.resolve('cells.h5ad')) }
    def embedded = MAP_STUDY(job(plan, 'map_study'), queries, cells_file, model)
    def mapped = inOrder(queries.join(embedded, failOnMismatch: true), keys)
    def all = mapped.toList().filter { studies -> studies.size() > 0 }.map { studies -> studies.transpose() }
    def atlas = plan.combine(results).map { it, folder ->
        it.parameters.extended_atlas ? stageable(folder.resolve('atlas.h5ad')) : []
    }
    def labelled = TRANSFER_LABELS(job(plan, 'transfer_labels'), all, cells_file, atlas)

    emit:
    cells   = labelled.map { out -> out.resolve('cells.h5ad') }
    folders = mapped.map { _meta, _query, out -> out }.concat(labelled)
}
