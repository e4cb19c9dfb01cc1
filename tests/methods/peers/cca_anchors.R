# Record Seurat 4.3.0's CCA anchors between two lung batches of the reference input.
#   Rscript cca_anchors.R VALUES.csv cca_anchors.csv
# VALUES.csv has no header and one row a cell: its batch (travaglini_2 as 4, travaglini_3 as 5),
# then its 2,000 log values.
library(Seurat)
paths <- commandArgs(trailingOnly = TRUE)
table <- as.matrix(read.csv(paths[1], header = FALSE))
rownames(table) <- paste0("cell", seq_len(nrow(table)))
batches <- lapply(sort(unique(table[, 1])), function(batch) {
  CreateSeuratObject(t(table[table[, 1] == batch, -1]))
})
found <- FindIntegrationAnchors(batches, anchor.features = colnames(table)[-1], nn.method = "rann")
anchors <- subset(found@anchors, dataset1 == 1)
write.csv(
  data.frame(left = anchors$cell1 - 1, right = anchors$cell2 - 1, score = round(anchors$score, 3)),
  paths[2], row.names = FALSE, quote = FALSE
)
