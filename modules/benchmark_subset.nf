include { cellsIn } from '../workflows/sizes.nf'

// The benchmark's cells, genes and withheld labels, and all that its runs share.
process BENCHMARK_SUBSET {
    label 'compute'
    ext cells: { cellsIn(merged) }

    input:
    val job
    path merged, stageAs: 'merged'
    path 'normalised'

    output:
    path 'out'

    script:
    """
    benchmark_subset.py --threads ${task.cpus} --merged merged --normalised normalised <<< '${job}'
    """

    stub:
    """
    mkdir -p out/tables out/results
    """
}
