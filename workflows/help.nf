// The parameters, as nextflow_schema.json describes them.

def parameterGroups() {
    def schema = new groovy.json.JsonSlurper().parseText(projectDir.resolve('nextflow_schema.json').text)
    schema['$defs'].values()
}

def wrapped(text) {
    text.findAll(/\S.{0,90}(?=\s|$)|\S+/).collect { line -> "        ${line}" }
}

def helpText() {
    def groups = parameterGroups().collectMany { group ->
        ['', group.title] + group['properties'].collectMany { name, field ->
            ["  --${name} ${field['enum']?.join('|') ?: field.type.toUpperCase()}"] + wrapped(field.help_text)
        }
    }
    def usage = [
        "${workflow.manifest.description}.",
        '',
        'Usage: nextflow run . --input SAMPLESHEET --outdir FOLDER [-profile A,B] [-resume] [options]',
        'Profiles: docker podman singularity apptainer conda slurm awsbatch googlebatch gpu test test_full',
    ]
    (usage + groups).join('\n')
}
