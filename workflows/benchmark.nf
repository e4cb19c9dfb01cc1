include { asText; inOrder; job } from './jobs.nf'
include { BENCHMARK_SUBSET } from '../modules/benchmark_subset.nf'
include { BENCHMARK_RUN    } from '../modules/benchmark_run.nf'
include { BENCHMARK_TRAIN  } from '../modules/benchmark_train.nf'
include { BENCHMARK_TRAIN as BENCHMARK_CONTINUE } from '../modules/benchmark_train.nf'
include { BENCHMARK_SCORE  } from '../modules/benchmark_score.nf'
include { BENCHMARK_RANK   } from '../modules/benchmark_rank.nf'

// One task a run. A run whose task fails has no output here, and a row with its reason in the table.
workflow BENCHMARK {
    take:
    plan
    merged
    normalised

    main:
    def wanted = plan.filter { it -> it.jobs.benchmark_run.size() > 0 }
    def subset = BENCHMARK_SUBSET(job(wanted, 'benchmark_subset'), merged, normalised)
    def runs = plan
        .flatMap { it -> it.jobs.benchmark_run }
        .map { run -> tuple([name: run.run.name, order: run.run.name, gpu: run.run.gpu, after: run.run.after], asText(run)) }
        .branch { meta, _job ->
            later: meta.after
            gpu: meta.gpu
            cpu: true
        }
    def first = BENCHMARK_RUN(runs.cpu.map { meta, job -> tuple(meta, job, []) }, subset)
        .mix(BENCHMARK_TRAIN(runs.gpu.map { meta, job -> tuple(meta, job, []) }, subset))
    def later = runs.later
        .map { meta, job -> tuple(meta.after, [meta, job]) }
        .join(first.map { meta, out -> tuple(meta.name, out) }, remainder: true)
        .filter { _name, run, _start -> run != null }
        .map { _name, run, start -> run + [start ?: []] }
    def scores = BENCHMARK_SCORE(job(plan, 'benchmark_score'), first.mix(BENCHMARK_CONTINUE(later, subset)), subset)
    def scored = inOrder(scores).map { _meta, out -> out }
    def ranking = BENCHMARK_RANK(job(plan, 'benchmark_rank'), scored.toList(), subset)

    emit:
    ranked  = ranking
    folders = subset.concat(scored, ranking)
}
