"""Train scvi-tools' scVI and scANVI models."""
