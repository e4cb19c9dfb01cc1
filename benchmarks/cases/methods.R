# Run one R peer on the files that methods.py wrote:  Rscript methods.R PACKAGE FOLDER CORES
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[2])
suppressMessages(library(Matrix))

read_numbers <- function(name, type, size) readBin(name, type, file.size(name) / size, size)
batch <- read_numbers("batches", "integer", 4)
n_genes <- read_numbers("n_genes", "integer", 4)
values <- sparseMatrix(
  i = read_numbers("indices", "integer", 4), p = read_numbers("indptr", "integer", 4),
  x = read_numbers("data", "numeric", 8), dims = c(n_genes, length(batch)), index1 = FALSE,
  dimnames = list(sprintf("gene%05d", seq_len(n_genes)), paste0("cell", seq_along(batch)))
)

seurat_batches <- function(n_components) {
  lapply(split(seq_along(batch), batch), function(cells) {
    object <- Seurat::CreateSeuratObject(values[, cells])
    object <- SeuratObject::`VariableFeatures<-`(object, value = rownames(values))
    object <- Seurat::ScaleData(object, verbose = FALSE)
    Seurat::RunPCA(object, npcs = min(n_components, length(cells) - 1), verbose = FALSE)
  })
}

# Each gives a matrix with one column a cell, or for Conos one column an edge.
peers <- list(
  batchelor = function() {
    result <- batchelor::fastMNN(values, batch = batch)
    t(SingleCellExperiment::reducedDim(result, "corrected"))
  },
  Seurat = function() {
    anchors <- Seurat::FindIntegrationAnchors(
      seurat_batches(50), anchor.features = rownames(values), reduction = "rpca", scale = FALSE,
      verbose = FALSE
    )
    # Seurat 4 stops if a batch has fewer anchor cells than k.weight.
    k <- min(100, min(table(batch)) %/% 5)
    merged <- Seurat::IntegrateData(anchors, k.weight = k, verbose = FALSE)
    as.matrix(merged[["integrated"]]@data[rownames(values), colnames(values)])
  },
  conos = function() {
    joint <- conos::Conos$new(seurat_batches(100), n.cores = as.integer(arguments[3]))
    joint$buildGraph(space = "genes", verbose = FALSE)
    matrix(match(t(igraph::as_edgelist(joint$graph)), colnames(values)) - 1, nrow = 2)
  }
)

if (!suppressMessages(require(arguments[1], character.only = TRUE))) quit(status = 3)
options(future.globals.maxSize = Inf)
set.seed(0)
seconds <- system.time(result <- peers[[arguments[1]]]())[["elapsed"]]
writeBin(as.vector(result), "result", size = 4)
writeLines(c(seconds, nrow(result), as.character(packageVersion(arguments[1]))), "summary")
