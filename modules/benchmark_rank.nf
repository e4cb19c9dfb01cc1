include { cellsIn } from '../workflows/sizes.nf'

// Score the controls, rank the runs and recommend one.
process BENCHMARK_RANK {
    label 'compute'
    ext cells: { cellsIn(subset) }

    input:
    val job
    path scored, stageAs: 'scored?'
    path subset, stageAs: 'subset'

    output:
    path 'out'

    script:
    """
    benchmark_rank.py --threads ${task.cpus} --scored ${scored} --subset subset <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    echo '{}' > out/best.json
    """
}
