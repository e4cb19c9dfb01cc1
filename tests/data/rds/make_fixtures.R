# Writes the .rds files of this folder from one made-up matrix, which the tests rebuild.
#   Rscript make_fixtures.R seurat   (SeuratObject 5.4.0)
#   Rscript make_fixtures.R sce      (SingleCellExperiment 1.20.0)
library(Matrix)
genes <- c("ACTB", "GAPDH", "H3F3B", "SEPT2", "MT-CO1", "RPL13", "CD3E", "SFTPC")
cells <- paste0("cell", 1:12)
dense <- outer(1:8, 1:12, function(g, c) (g * c + c %/% 3) %% 5)
dimnames(dense) <- list(genes, cells)
counts <- as(dense, "CsparseMatrix")
meta <- data.frame(
  donor = rep(c("007", "b"), 6),
  type = factor(rep(c("T cell", "Müller", NA), 4)),
  age = c(NA, 21:31),
  row.names = cells
)

if (commandArgs(TRUE) == "seurat") {
  library(SeuratObject)
  v5 <- CreateSeuratObject(counts, meta.data = meta)
  LayerData(v5, "data") <- log1p(counts)
  v5[["ADT"]] <- CreateAssay5Object(counts[1:3, ] * 100)
  v5[["SCT"]] <- CreateAssayObject(counts * 2)
  DefaultAssay(v5) <- "SCT"
  saveRDS(v5, "seurat5.rds")

  split <- CreateSeuratObject(counts, meta.data = meta)
  split[["RNA"]] <- split(split[["RNA"]], f = split$donor)
  saveRDS(split, "seurat5_split.rds")

  # Two samples with different genes, one of them in another order.
  first <- CreateSeuratObject(counts[1:6, 1:5])
  saveRDS(merge(first, CreateSeuratObject(counts[8:3, 6:12])), "seurat5_merged.rds")

  saveRDS(CreateSeuratObject(CreateAssayObject(counts), meta.data = meta), "seurat4.rds")
  logged <- suppressWarnings(CreateSeuratObject(CreateAssay5Object(data = log1p(counts))))
  saveRDS(logged, "seurat5_no_counts.rds")
} else {
  library(SingleCellExperiment)
  sce <- SingleCellExperiment(
    list(logcounts = log1p(counts), counts = counts),
    colData = meta,
    rowData = data.frame(Symbol = genes)
  )
  rownames(sce) <- sprintf("ENSG%011d", 90000000 + 1:8)
  saveRDS(sce, "sce.rds", compress = "xz")
  storage.mode(dense) <- "integer"
  saveRDS(SingleCellExperiment(list(counts = dense), colData = meta), "sce_dense.rds")
  saveRDS(as(counts, "TsparseMatrix"), "triplets.rds")
  saveRDS(as.data.frame(dense), "data_frame.rds")
  saveRDS(list(counts), "list.rds")
}
