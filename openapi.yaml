openapi: 3.1.0
info:
  title: termwise
  description: Text classification over HTTP that trains from a labelled file and explains every prediction
  license:
    name: MIT
    identifier: MIT
  version: 0.1.0
paths:
  /evaluate:
    post:
      tags:
      - Training
      summary: Evaluate a model on a corpus
      description: |-
        Upload the corpus as for `/train`. The server reads the columns that the model was trained on,
        and stores nothing.
      operationId: evaluate_model
      parameters:
      - name: model
        in: query
        description: 'The name of the model to evaluate. Default: `default`.'
        required: false
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      - name: version
        in: query
        description: 'The version to evaluate. Default: the active version.'
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
      - name: text_column
        in: query
        description: |-
          The text column, as a name or a number starting at 1. Several comma-separated columns are
          concatenated.
        required: false
        schema:
          type: string
      - name: field_columns
        in: query
        description: |-
          Comma-separated categorical columns, such as `plan`. Each value becomes a feature, such as
          `plan=free`.
        required: false
        schema:
          type: string
      - name: label_column
        in: query
        description: |-
          The label column, as a name or a number starting at 1. Several comma-separated columns are
          read as one 0/1 indicator column per label, or as columns that each contain a label.
        required: false
        schema:
          type: string
      - name: task
        in: query
        description: |-
          The type of target: `classification` (one label per row), `multilabel` (any number of labels
          per row) or `regression` (one number per row). Default: `auto`, which infers the task from
          the label column.
        required: false
        schema:
          type: string
          description: An explicit task, or `auto` to infer the task from the labels.
          enum:
          - auto
          - classification
          - multilabel
          - regression
      - name: label_separator
        in: query
        description: The separator between several labels in one cell, such as `|`.
        required: false
        schema:
          type: string
      - name: header
        in: query
        description: 'Whether a CSV file or a sheet has a header row. Default: inferred from the first rows.'
        required: false
        schema:
          type: boolean
      - name: sheet
        in: query
        description: The sheet to read from a workbook, as a name or a number starting at 1.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
              description: |-
                The contents of a file. The format is detected from the bytes, regardless of the file name and
                content type.
            example: |
              text,label
              Win cash now,spam
              Free entry to win a prize,spam
              Claim your free cash prize,spam
              You win a free holiday,spam
              Free prize: claim now,spam
              See you at lunch,ham
              Are you home for dinner?,ham
              Call me when you are home,ham
              Lunch at noon works for me,ham
              I will be late for dinner,ham
          multipart/form-data:
            schema:
              type: object
              description: A multipart form with one file.
              required:
              - file
              properties:
                file:
                  type: string
                  format: binary
                  description: |-
                    The contents of a file. The format is detected from the bytes, regardless of the file name and
                    content type.
                model:
                  type: string
                  description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
                  example: default
                  pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
                version:
                  type: integer
                  format: int64
                  minimum: 0
                  maximum: 4294967295
                text_column:
                  type: string
                field_columns:
                  type: string
                label_column:
                  type: string
                task:
                  type: string
                  description: An explicit task, or `auto` to infer the task from the labels.
                  enum:
                  - auto
                  - classification
                  - multilabel
                  - regression
                label_separator:
                  type: string
                header:
                  type: boolean
                sheet:
                  type: string
              additionalProperties: false
        required: true
      responses:
        '200':
          description: The evaluation metrics.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EvaluateResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The model or version does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '422':
          description: The corpus is unreadable or incompatible with the model.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /feedback:
    post:
      tags:
      - Examples
      summary: Submit the correct label or value for a text
      description: |-
        The feedback is stored as an example for the next training run. The server responds after the
        write is durable.
      operationId: give_feedback
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FeedbackRequest'
            example:
              model: default
              text: Free lunch at noon?
              label: ham
              id: ticket-1
        required: true
      responses:
        '200':
          description: The feedback is stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FeedbackResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The model does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: teach
  /health:
    get:
      tags:
      - Operations
      summary: Check liveness
      operationId: get_health
      responses:
        '200':
          description: The process is alive.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
  /hf/{name}:
    post:
      tags:
      - Hugging Face
      summary: Classify as a Hugging Face endpoint
      description: '`InferenceClient(model="http://HOST/hf/default").text_classification(text)` calls this route.'
      operationId: classify_text
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/HfRequest'
            example:
              inputs: Free entry, win cash
        required: true
      responses:
        '200':
          description: For each text, the predicted label and then the other labels by descending probability.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: array
                  items:
                    $ref: '#/components/schemas/HfScore'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /jobs:
    get:
      tags:
      - Training
      summary: List the jobs of all replicas
      operationId: list_jobs
      parameters:
      - name: limit
        in: query
        description: 'The maximum number of jobs to return. Default: 50.'
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
      responses:
        '200':
          description: The newest jobs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobList'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /jobs/{id}:
    get:
      tags:
      - Training
      summary: Get a job
      operationId: get_job
      parameters:
      - name: id
        in: path
        description: The job's ID.
        required: true
        schema:
          type: string
        example: 019b7ec2a1c45f0e9d3b7a61
      responses:
        '200':
          description: The job.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
    delete:
      tags:
      - Training
      summary: Cancel a job
      operationId: cancel_job
      parameters:
      - name: id
        in: path
        description: The job's ID.
        required: true
        schema:
          type: string
        example: 019b7ec2a1c45f0e9d3b7a61
      responses:
        '200':
          description: The job is cancelled and creates no version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: The job has finished or is saving its version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /keys:
    get:
      tags:
      - Keys
      summary: List the API keys
      operationId: list_keys
      responses:
        '200':
          description: The keys, without their secrets.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyList'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
    post:
      tags:
      - Keys
      summary: Create an API key
      description: |-
        Only a hash of the secret is stored. This replica accepts the key immediately, and other
        replicas accept it within seconds.
      operationId: make_key
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CreateKeyRequest'
            example:
              name: help desk
              role: teach
              models:
              - default
        required: true
      responses:
        '201':
          description: The key, with its secret.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CreateKeyResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /keys/{id}:
    delete:
      tags:
      - Keys
      summary: Revoke an API key
      description: Models that require authentication because of this key continue to require it.
      operationId: revoke_key
      parameters:
      - name: id
        in: path
        description: The key's ID.
        required: true
        schema:
          type: string
        example: 019b7ec2a1c45f0e9d3b7a61
      responses:
        '204':
          description: The key is revoked.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The key does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /metrics:
    get:
      tags:
      - Operations
      summary: Get the Prometheus metrics
      description: |-
        The metrics of a model that requires authentication are included only if the client has access
        to that model.
      operationId: get_metrics
      responses:
        '200':
          description: The metrics.
          content:
            application/openmetrics-text:
              schema:
                type: string
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
  /models:
    get:
      tags:
      - Models
      summary: List the models
      operationId: list_models
      responses:
        '200':
          description: Every model, with its versions.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelList'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}:
    get:
      tags:
      - Models
      summary: Get a model
      operationId: get_model
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The model, with its versions.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelSummary'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
    delete:
      tags:
      - Models
      summary: Delete a model
      description: |-
        Deletes all versions of the model, including the active version, and its examples and job
        records.
      operationId: delete_model
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '204':
          description: The model is deleted.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/active:
    put:
      tags:
      - Models
      summary: Promote a version
      description: This replica activates the version before it responds, and other replicas do so within seconds.
      operationId: activate_version
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ActivateVersionRequest'
            example:
              version: 1
        required: true
      responses:
        '200':
          description: The updated model.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelSummary'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/erase:
    post:
      tags:
      - Examples
      summary: Erase texts
      description: |-
        Removes the examples that contain the substring from every file in the store, and redacts their
        excerpts in reports and jobs. The model's unfinished jobs are cancelled. To complete the
        erasure, retrain the model and delete the versions that the response lists.
      operationId: erase_texts
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EraseRequest'
            example:
              contains: someone@example.com
        required: true
      responses:
        '200':
          description: The texts are erased.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EraseResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/examples:
    get:
      tags:
      - Examples
      summary: List, search or export the examples
      operationId: list_examples
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: label
        in: query
        description: Only examples with this label.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: Only examples whose text contains this phrase, matched case-insensitively.
        required: false
        schema:
          type: string
      - name: id
        in: query
        description: Only the example with this id.
        required: false
        schema:
          type: string
      - name: origin
        in: query
        description: Only examples with this origin.
        required: false
        schema:
          type: string
          description: The source of an example.
          enum:
          - upload
          - feedback
          - picked
          - collected
      - name: labelled
        in: query
        description: Only labelled examples (`true`), or only unlabelled examples (`false`).
        required: false
        schema:
          type: boolean
      - name: limit
        in: query
        description: 'The page size, up to 10,000. Default: 100.'
        required: false
        schema:
          type: integer
          format: int64
          maximum: 4294967295
          minimum: 1
      - name: next
        in: query
        description: 'The pagination cursor: the `next` value of the previous page.'
        required: false
        schema:
          type: string
          pattern: ^[0-9]{1,18}$|^[1-8][0-9]{18}$
      - name: sample
        in: query
        description: If `true`, the response is a single page of randomly sampled examples.
        required: false
        schema:
          type: boolean
      - name: format
        in: query
        description: Exports all matching examples as one file in this format, instead of returning a page.
        required: false
        schema:
          type: string
          description: The file format of an export.
          enum:
          - csv
          - jsonl
      responses:
        '200':
          description: A page of examples, or an export with `format`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExamplePage'
            text/csv:
              schema:
                type: string
            application/x-ndjson:
              schema:
                type: string
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The examples exceed `examples_memory_mb`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
    post:
      tags:
      - Examples
      summary: Add or update examples
      description: |-
        The body is `{"examples": [...]}`, or a file in any format that `/train` accepts. The model is
        created if it does not exist. To train on the examples, call `/train?source=examples`.
      operationId: add_examples
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: origin
        in: query
        description: 'The origin of examples that do not specify one. Default: `upload`.'
        required: false
        schema:
          type: string
          description: The source of an example.
          enum:
          - upload
          - feedback
          - picked
          - collected
      - name: labelled
        in: query
        description: |-
          If `false`, the file is read as unlabelled texts. A single-column file is always read as
          unlabelled.
        required: false
        schema:
          type: boolean
      - name: text_column
        in: query
        description: |-
          The text column, as a name or a number starting at 1. Several comma-separated columns are
          concatenated.
        required: false
        schema:
          type: string
      - name: field_columns
        in: query
        description: |-
          Comma-separated categorical columns, such as `plan`. Each value becomes a feature, such as
          `plan=free`.
        required: false
        schema:
          type: string
      - name: label_column
        in: query
        description: |-
          The label column, as a name or a number starting at 1. Several comma-separated columns are
          read as one 0/1 indicator column per label, or as columns that each contain a label.
        required: false
        schema:
          type: string
      - name: task
        in: query
        description: |-
          The type of target: `classification` (one label per row), `multilabel` (any number of labels
          per row) or `regression` (one number per row). Default: `auto`, which infers the task from
          the label column.
        required: false
        schema:
          type: string
          description: An explicit task, or `auto` to infer the task from the labels.
          enum:
          - auto
          - classification
          - multilabel
          - regression
      - name: label_separator
        in: query
        description: The separator between several labels in one cell, such as `|`.
        required: false
        schema:
          type: string
      - name: header
        in: query
        description: 'Whether a CSV file or a sheet has a header row. Default: inferred from the first rows.'
        required: false
        schema:
          type: boolean
      - name: sheet
        in: query
        description: The sheet to read from a workbook, as a name or a number starting at 1.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExampleInputList'
            example:
              examples:
              - id: ticket-1
                text: Is lunch free today?
                label: ham
          application/octet-stream:
            schema:
              type: string
              format: binary
              description: |-
                The contents of a file. The format is detected from the bytes, regardless of the file name and
                content type.
            example: |
              text,label
              Win cash now,spam
              Free entry to win a prize,spam
              Claim your free cash prize,spam
              You win a free holiday,spam
              Free prize: claim now,spam
              See you at lunch,ham
              Are you home for dinner?,ham
              Call me when you are home,ham
              Lunch at noon works for me,ham
              I will be late for dinner,ham
          multipart/form-data:
            schema:
              type: object
              description: A multipart form with one file.
              required:
              - file
              properties:
                file:
                  type: string
                  format: binary
                  description: |-
                    The contents of a file. The format is detected from the bytes, regardless of the file name and
                    content type.
                origin:
                  type: string
                  description: The source of an example.
                  enum:
                  - upload
                  - feedback
                  - picked
                  - collected
                labelled:
                  type: boolean
                text_column:
                  type: string
                field_columns:
                  type: string
                label_column:
                  type: string
                task:
                  type: string
                  description: An explicit task, or `auto` to infer the task from the labels.
                  enum:
                  - auto
                  - classification
                  - multilabel
                  - regression
                label_separator:
                  type: string
                header:
                  type: boolean
                sheet:
                  type: string
              additionalProperties: false
        required: true
      responses:
        '200':
          description: The examples are stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AddExamplesResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '422':
          description: The file cannot be parsed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: teach
  /models/{name}/examples/{id}:
    delete:
      tags:
      - Examples
      summary: Delete an example
      description: |-
        Later versions are not trained on the example. To also remove its text from the store's files,
        use `/models/{name}/erase`.
      operationId: delete_example
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: id
        in: path
        description: The example's ID.
        required: true
        schema:
          type: string
        example: ticket-1
      responses:
        '204':
          description: The example is deleted.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/feedback:
    get:
      tags:
      - Examples
      summary: Get feedback statistics per version
      operationId: get_feedback
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The feedback counts, and the accuracy if there is a random sample.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FeedbackStats'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/labels:
    get:
      tags:
      - Examples
      summary: Count the examples per label
      operationId: count_labels
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The example counts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LabelCounts'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
    post:
      tags:
      - Examples
      summary: Rename or merge labels
      description: |-
        The examples are updated immediately, and predictions use the new labels from the next version.
        The promotion gate treats the removal of the old labels as intentional.
      operationId: rename_labels
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RenameLabelsRequest'
            example:
              rename:
                ham: Ham
        required: true
      responses:
        '200':
          description: The labels are renamed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RenameLabelsResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/live:
    get:
      tags:
      - Models
      summary: Get monitoring statistics for the active version
      description: Compares the recent traffic on the responding replica with the training baseline.
      operationId: get_live_figures
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The monitoring statistics.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MonitoringResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/open:
    post:
      tags:
      - Keys
      summary: Allow anonymous access to a model
      operationId: reopen_model
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '204':
          description: The model no longer requires authentication.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A key with the role `predict` still names the model.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/rollback:
    post:
      tags:
      - Models
      summary: Roll back to the previous version
      description: |-
        Reactivates the previously active version and restores its uploaded rows. Each further call
        rolls back one more activation.
      operationId: roll_back
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The updated model.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelSummary'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: No previously active version exists.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/settings:
    get:
      tags:
      - Models
      summary: Get a model's settings
      operationId: get_settings
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The settings that have a value.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelSettings'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
    put:
      tags:
      - Models
      summary: Replace a model's settings
      description: |-
        Omitted settings are unset. This replica applies the settings before it responds, and other
        replicas do so within seconds.
      operationId: put_settings
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ModelSettings'
            example:
              min_confidence: 0.6
              fallback_label: review
        required: true
      responses:
        '200':
          description: The settings are stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelSettings'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/versions:
    post:
      tags:
      - Models
      summary: Import a model file or a weight table
      description: |-
        Send the file as the form field `file` or as the raw body. The file is fully validated before it
        is stored.
      operationId: import_version
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: activate
        in: query
        description: When to activate the version. `auto` activates it only if the model has no active version.
        required: false
        schema:
          type: string
          description: When to activate a new version.
          enum:
          - auto
          - always
          - never
      requestBody:
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
              description: |-
                The contents of a file. The format is detected from the bytes, regardless of the file name and
                content type.
            example: '{"labels": ["ham", "spam"], "weights": {"win cash": {"spam": 2.0}, "lunch": {"spam": -1.0}}}'
          multipart/form-data:
            schema:
              type: object
              description: A multipart form with one file.
              required:
              - file
              properties:
                file:
                  type: string
                  format: binary
                  description: |-
                    The contents of a file. The format is detected from the bytes, regardless of the file name and
                    content type.
                activate:
                  type: string
                  description: When to activate a new version.
                  enum:
                  - auto
                  - always
                  - never
              additionalProperties: false
        required: true
      responses:
        '201':
          description: The new version.
          headers:
            Location:
              schema:
                type: string
              description: The version's URL, relative to the request URL.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PublishResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '422':
          description: The file is not a complete, valid model.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/versions/{version}:
    get:
      tags:
      - Models
      summary: Get a version and its report
      operationId: get_version
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: version
        in: path
        description: The version number.
        required: true
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
        example: 1
      responses:
        '200':
          description: The version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionDetail'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
    delete:
      tags:
      - Models
      summary: Delete a version
      operationId: delete_version
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: version
        in: path
        description: The version number.
        required: true
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
        example: 1
      responses:
        '204':
          description: The version is deleted. Its number is never reused.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: The version is the active, shadow or canary version, and cannot be deleted.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/versions/{version}/file:
    get:
      tags:
      - Models
      summary: Download a version's model file
      operationId: get_file
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: version
        in: path
        description: The version number.
        required: true
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
        example: 1
      responses:
        '200':
          description: The safetensors file.
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
                description: |-
                  The contents of a file. The format is detected from the bytes, regardless of the file name and
                  content type.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /models/{name}/versions/{version}/terms:
    get:
      tags:
      - Models
      summary: List a version's highest-weighted terms
      operationId: get_terms
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: version
        in: path
        description: The version number.
        required: true
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
        example: 1
      - name: count
        in: query
        description: 'The number of positive and of negative terms to return per label. Default: 20.'
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
      responses:
        '200':
          description: The positive and negative terms of each label.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TopTermsResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: A file in the store is corrupt.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /openapi.yaml:
    get:
      tags:
      - Operations
      summary: Get this OpenAPI document
      operationId: get_spec
      responses:
        '200':
          description: The routes of this server, in OpenAPI 3.1.
          content:
            application/yaml:
              schema:
                type: object
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
  /predict:
    post:
      tags:
      - Prediction
      summary: Classify one or more texts
      description: |-
        The body is parsed as JSON regardless of its content type. A `text/plain` body that is not a
        JSON object is the text itself. `bias`, the listed contributions and `rest` add up to `score`.
      operationId: predict
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
            example:
              text: Free entry, win cash
          text/plain:
            schema:
              type: string
            example: Free entry, win cash
        required: true
      responses:
        '200':
          description: The prediction, and the terms that contributed most to it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The model or version does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /ready:
    get:
      tags:
      - Operations
      summary: Check readiness
      description: A server with no models is ready, because it must be reachable to receive a training request.
      operationId: get_ready
      responses:
        '200':
          description: Every active version is loaded.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: A model's active version cannot be loaded.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
  /train:
    post:
      tags:
      - Training
      summary: Train a new version
      description: |-
        Send the corpus as the form field `file` or as the raw body. Options can be query parameters or
        form fields.
      operationId: train_model
      parameters:
      - name: model
        in: query
        description: 'The name of the model to train. Default: `default`.'
        required: false
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      - name: activate
        in: query
        description: |-
          When to activate the new version. With `auto`, the promotion gate holds back a candidate
          version that is clearly worse than the active version.
        required: false
        schema:
          type: string
          description: When to activate a new version.
          enum:
          - auto
          - always
          - never
      - name: wait
        in: query
        description: If `true`, the server responds when the job finishes, with the job or its error.
        required: false
        schema:
          type: boolean
        example: true
      - name: dry_run
        in: query
        description: If `true`, the server only reports how it would parse the corpus.
        required: false
        schema:
          type: boolean
      - name: mode
        in: query
        description: |-
          Whether the file's rows replace the previously uploaded rows or are added to them. Feedback
          is retained in both modes.
        required: false
        schema:
          type: string
          description: How an uploaded file is combined with the rows of the previous upload.
          enum:
          - replace
          - add
      - name: source
        in: query
        description: The source of the training rows. `examples` uses the stored examples and accepts no file.
        required: false
        schema:
          type: string
          enum:
          - file
          - examples
      - name: keep_examples
        in: query
        description: |-
          If `false`, the file's rows are neither stored nor quoted. Default: the server's
          `keep_examples` setting, which defaults to `true`.
        required: false
        schema:
          type: boolean
      - name: origin
        in: query
        description: |-
          How the file's rows were sampled: `picked` if they were selected for difficulty, or `upload`
          if they are representative. Default: inferred from the active version's predictions.
        required: false
        schema:
          type: string
          description: The source of an example.
          enum:
          - upload
          - feedback
          - picked
          - collected
      - name: text_column
        in: query
        description: |-
          The text column, as a name or a number starting at 1. Several comma-separated columns are
          concatenated.
        required: false
        schema:
          type: string
      - name: field_columns
        in: query
        description: |-
          Comma-separated categorical columns, such as `plan`. Each value becomes a feature, such as
          `plan=free`.
        required: false
        schema:
          type: string
      - name: label_column
        in: query
        description: |-
          The label column, as a name or a number starting at 1. Several comma-separated columns are
          read as one 0/1 indicator column per label, or as columns that each contain a label.
        required: false
        schema:
          type: string
      - name: task
        in: query
        description: |-
          The type of target: `classification` (one label per row), `multilabel` (any number of labels
          per row) or `regression` (one number per row). Default: `auto`, which infers the task from
          the label column.
        required: false
        schema:
          type: string
          description: An explicit task, or `auto` to infer the task from the labels.
          enum:
          - auto
          - classification
          - multilabel
          - regression
      - name: label_separator
        in: query
        description: The separator between several labels in one cell, such as `|`.
        required: false
        schema:
          type: string
      - name: header
        in: query
        description: 'Whether a CSV file or a sheet has a header row. Default: inferred from the first rows.'
        required: false
        schema:
          type: boolean
      - name: sheet
        in: query
        description: The sheet to read from a workbook, as a name or a number starting at 1.
        required: false
        schema:
          type: string
      - name: algorithm
        in: query
        description: |-
          The learning algorithm: `logistic` (logistic regression), `svm` (linear support vector
          machine), `naive_bayes` (multinomial, on counts), `naive_bayes_ir` (on normalized tf-idf),
          `linear` (ridge regression) or `auto` (selected by validation loss). Default: `auto`.
        required: false
        schema:
          type: string
          description: The algorithm that fits the linear model.
          enum:
          - auto
          - logistic
          - svm
          - naive_bayes
          - naive_bayes_ir
          - linear
      - name: search
        in: query
        description: |-
          Whether to run model selection. `false` trains with the default feature configuration and
          penalty. Default: `true`.
        required: false
        schema:
          type: boolean
      - name: pretrained
        in: query
        description: |-
          Transfer learning from the pretrained encoder: `auto` (token embeddings and distillation,
          each dropped if it lowers the validation score), `words` (token embeddings only, which is
          faster) or `none`. Default: `auto`.
        required: false
        schema:
          type: string
          description: The kind of transfer learning from a pretrained encoder.
          enum:
          - auto
          - words
          - none
      - name: penalty
        in: query
        description: |-
          The regularization strength, which is 1/C in scikit-learn. 0 means almost no regularization.
          For naive Bayes, this is the smoothing parameter.
        required: false
        schema:
          type: number
          format: float
          minimum: 0
      - name: l1_ratio
        in: query
        description: |-
          The L1 fraction of the elastic-net penalty, from 0 (L2) to 1 (lasso). Higher values give
          sparser models. Default: 0.
        required: false
        schema:
          type: number
          format: float
          maximum: 1
          minimum: 0
      - name: class_weights
        in: query
        description: |-
          The sample weight of each label's rows: `balanced`, or a JSON object that maps labels to
          weights, such as `{"spam": 3}`.
        required: false
        schema:
          type: string
      - name: positive_label
        in: query
        description: |-
          In binary classification, the label that thresholds apply to. Default: a label with a name
          such as `spam`, `yes` or `1`, or else the less frequent label.
        required: false
        schema:
          type: string
      - name: ngrams
        in: query
        description: The range of word n-gram lengths, from 1 to 3, such as `1`, `1-2` or `2-3`.
        required: false
        schema:
          type: string
      - name: term_frequency
        in: query
        description: |-
          The term frequency weighting: `counts` (the raw count), `log` (1 + ln(count)) or `presence`
          (1 if the term occurs).
        required: false
        schema:
          type: string
          description: The function that converts a term's count in a text to its feature value.
          enum:
          - counts
          - log
          - presence
      - name: idf
        in: query
        description: Whether to weight terms by their inverse document frequency.
        required: false
        schema:
          type: boolean
      - name: label_ratio
        in: query
        description: Whether to weight terms by their log-count ratio between labels.
        required: false
        schema:
          type: boolean
      - name: normalize
        in: query
        description: Whether to scale each text's feature vector to unit Euclidean norm.
        required: false
        schema:
          type: boolean
      - name: subwords
        in: query
        description: Whether to use character n-grams, which improve robustness to typos and inflections.
        required: false
        schema:
          type: boolean
      - name: stem
        in: query
        description: 'The language for Snowball stemming, such as `english`. Default: no stemming.'
        required: false
        schema:
          type: string
      - name: stop_words
        in: query
        description: 'The stop words to ignore: a language such as `english`, or a comma-separated list of words.'
        required: false
        schema:
          type: string
      - name: function_words
        in: query
        description: |-
          Use only the relative frequencies of this many of the most common words, for authorship
          attribution. 0 excludes that feature configuration from the search.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: features
        in: query
        description: |-
          Custom features, as a JSON list. Each has a `name` and one of `words` (a list), `pattern` (a
          regular expression) or `both` (the names of two earlier features). With `count: true`, the
          value is the number of matches instead of 0 or 1.
        required: false
        schema:
          type: string
      - name: min_count
        in: query
        description: |-
          The minimum document frequency of a stored word, n-gram or category. Words in the vocabulary
          of the token embeddings are exempt. Default: 2, or 1 for a small corpus on which 2 increases
          the validation loss too much.
        required: false
        schema:
          type: integer
          format: int64
          maximum: 4294967295
          minimum: 1
      - name: clean_mail
        in: query
        description: |-
          Whether to remove HTML markup, quoted replies and signatures. Default: remove each part,
          unless keeping it improves validation accuracy.
        required: false
        schema:
          type: boolean
      - name: max_terms
        in: query
        description: The maximum number of words and n-grams that have weights.
        required: false
        schema:
          type: integer
          minimum: 1
      requestBody:
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
              description: |-
                The contents of a file. The format is detected from the bytes, regardless of the file name and
                content type.
            example: |
              text,label
              Win cash now,spam
              Free entry to win a prize,spam
              Claim your free cash prize,spam
              You win a free holiday,spam
              Free prize: claim now,spam
              See you at lunch,ham
              Are you home for dinner?,ham
              Call me when you are home,ham
              Lunch at noon works for me,ham
              I will be late for dinner,ham
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
                  description: The training corpus. Omit it with `source=examples`.
                test:
                  type: string
                  format: binary
                  description: A test set that replaces the automatic split.
                unlabelled:
                  type: string
                  format: binary
                  description: Unlabelled texts for semi-supervised training.
                model:
                  type: string
                  description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
                  example: default
                  pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
                activate:
                  type: string
                  description: When to activate a new version.
                  enum:
                  - auto
                  - always
                  - never
                wait:
                  type: boolean
                dry_run:
                  type: boolean
                mode:
                  type: string
                  description: How an uploaded file is combined with the rows of the previous upload.
                  enum:
                  - replace
                  - add
                source:
                  type: string
                  enum:
                  - file
                  - examples
                keep_examples:
                  type: boolean
                origin:
                  type: string
                  description: The source of an example.
                  enum:
                  - upload
                  - feedback
                  - picked
                  - collected
                text_column:
                  type: string
                field_columns:
                  type: string
                label_column:
                  type: string
                task:
                  type: string
                  description: An explicit task, or `auto` to infer the task from the labels.
                  enum:
                  - auto
                  - classification
                  - multilabel
                  - regression
                label_separator:
                  type: string
                header:
                  type: boolean
                sheet:
                  type: string
                algorithm:
                  type: string
                  description: The algorithm that fits the linear model.
                  enum:
                  - auto
                  - logistic
                  - svm
                  - naive_bayes
                  - naive_bayes_ir
                  - linear
                search:
                  type: boolean
                pretrained:
                  type: string
                  description: The kind of transfer learning from a pretrained encoder.
                  enum:
                  - auto
                  - words
                  - none
                penalty:
                  type: number
                  format: float
                  minimum: 0
                l1_ratio:
                  type: number
                  format: float
                  maximum: 1
                  minimum: 0
                class_weights:
                  type: string
                positive_label:
                  type: string
                ngrams:
                  type: string
                term_frequency:
                  type: string
                  description: The function that converts a term's count in a text to its feature value.
                  enum:
                  - counts
                  - log
                  - presence
                idf:
                  type: boolean
                label_ratio:
                  type: boolean
                normalize:
                  type: boolean
                subwords:
                  type: boolean
                stem:
                  type: string
                stop_words:
                  type: string
                function_words:
                  type: integer
                  minimum: 0
                features:
                  type: string
                min_count:
                  type: integer
                  format: int64
                  maximum: 4294967295
                  minimum: 1
                clean_mail:
                  type: boolean
                max_terms:
                  type: integer
                  minimum: 1
              additionalProperties: false
        required: true
      responses:
        '200':
          description: The finished job (`wait`) or the parsing report (`dry_run`).
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrainResponse'
        '202':
          description: The job is queued.
          headers:
            Location:
              schema:
                type: string
              description: The job's URL, relative to the request URL.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '409':
          description: The job was cancelled (only with `wait`).
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '422':
          description: The corpus cannot be parsed or is unusable for training.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '507':
          description: The disk is full.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - adminToken: []
      x-role: admin
  /v2:
    get:
      tags:
      - Open Inference Protocol
      summary: Describe the server
      operationId: get_server_metadata
      responses:
        '200':
          description: The server metadata.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerMetadata'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /v2/health/live:
    get:
      tags:
      - Open Inference Protocol
      summary: Check that the server is alive
      operationId: get_live
      responses:
        '200':
          description: The server is alive.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerLive'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
  /v2/health/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: Check that the server is ready
      operationId: get_server_ready
      responses:
        '200':
          description: The same response as `/ready`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
  /v2/models/{name}:
    get:
      tags:
      - Open Inference Protocol
      summary: Describe a model's tensors
      operationId: get_model_metadata
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The metadata of the active version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /v2/models/{name}/infer:
    post:
      tags:
      - Open Inference Protocol
      summary: Run a model
      description: |-
        With the header `Inference-Header-Content-Length`, the texts follow that many bytes of JSON,
        each prefixed with its length as a little-endian 32-bit integer.
      operationId: infer
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferRequest'
            example:
              inputs:
              - name: text
                datatype: BYTES
                shape:
                - 1
                data:
                - Free entry, win cash
        required: true
      responses:
        '200':
          description: The output tensors.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferResponse'
            application/octet-stream:
              schema:
                type: string
                format: binary
                description: |-
                  The contents of a file. The format is detected from the bytes, regardless of the file name and
                  content type.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /v2/models/{name}/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: Check that a model is ready
      operationId: get_model_ready
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      responses:
        '200':
          description: The model is ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelReady'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /v2/models/{name}/versions/{version}:
    get:
      tags:
      - Open Inference Protocol
      summary: Describe a version's tensors
      operationId: get_version_metadata
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: version
        in: path
        description: The version number.
        required: true
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
        example: 1
      responses:
        '200':
          description: The metadata of the version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /v2/models/{name}/versions/{version}/infer:
    post:
      tags:
      - Open Inference Protocol
      summary: Run a version
      operationId: infer_with_version
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: version
        in: path
        description: The version number.
        required: true
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
        example: 1
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferRequest'
            example:
              inputs:
              - name: text
                datatype: BYTES
                shape:
                - 1
                data:
                - Free entry, win cash
        required: true
      responses:
        '200':
          description: The output tensors.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferResponse'
            application/octet-stream:
              schema:
                type: string
                format: binary
                description: |-
                  The contents of a file. The format is detected from the bytes, regardless of the file name and
                  content type.
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /v2/models/{name}/versions/{version}/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: Check that a version is ready
      operationId: get_version_ready
      parameters:
      - name: name
        in: path
        description: The model's name.
        required: true
        schema:
          type: string
          description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
          example: default
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        example: default
      - name: version
        in: path
        description: The version number.
        required: true
        schema:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
        example: 1
      responses:
        '200':
          description: The version is ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelReady'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '404':
          description: The resource that the path names does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FlatErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
  /worth-labelling:
    post:
      tags:
      - Prediction
      summary: Select the most informative texts to label
      description: |-
        Active learning: selects the texts whose labels would improve the model most. If the model has
        no active version, selects a diverse subset.
      operationId: pick_texts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SelectionRequest'
            example:
              texts:
              - Win cash now
              - Is lunch free today?
              - See you at dinner
              count: 1
        required: true
      responses:
        '200':
          description: The selected texts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SelectionResponse'
        '400':
          description: A field or option is unknown or malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '401':
          description: The bearer token is missing or invalid.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '403':
          description: The key has no access to this route, model or version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '404':
          description: The version does not exist.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '408':
          description: Reading the request body timed out.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '413':
          description: The request exceeds a size limit.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '429':
          description: A queue is full, or the key exceeded its rate limit. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
        '503':
          description: The server or its store is unavailable. `Retry-After` gives the retry delay in seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorBody'
      security:
      - {}
      - predictionKey: []
      x-role: predict
components:
  schemas:
    ActivateVersionRequest:
      type: object
      required:
      - version
      properties:
        version:
          type: integer
          format: int64
          description: The version to activate.
          minimum: 0
          maximum: 4294967295
      additionalProperties: false
    AddExamplesResponse:
      type: object
      description: The result of storing examples.
      required:
      - stored
      properties:
        corpus:
          oneOf:
          - $ref: '#/components/schemas/Summary'
            description: How the file was parsed, if the examples were sent as a labelled corpus.
          - type: 'null'
        ids:
          type: array
          items:
            type: string
          description: The examples' ids in request order, if the examples were sent as a list.
        stored:
          type: integer
          description: The number of examples that were added or updated.
          minimum: 0
    Algorithm:
      type: string
      description: The algorithm that fits the linear model.
      enum:
      - auto
      - logistic
      - svm
      - naive_bayes
      - naive_bayes_ir
      - linear
    ApiError:
      type: object
      description: An error, with its cause and remedy.
      required:
      - code
      - message
      properties:
        candidates:
          type: array
          items:
            $ref: '#/components/schemas/Column'
          description: The candidate columns, if the corpus is ambiguous.
        code:
          type: string
          description: A stable, machine-readable error code, such as `model_not_found`.
          example: model_not_found
        message:
          type: string
          description: A human-readable description of the cause and the remedy.
        option:
          type:
          - string
          - 'null'
          description: The option or request field that caused the error, if any.
        parts:
          $ref: '#/components/schemas/Message'
          description: |-
            The `message` split into parts, so that a client can substitute its own names for options
            and settings. Present only if the message names one.
    BatchResponse:
      allOf:
      - $ref: '#/components/schemas/ModelVersionRef'
      - type: object
        required:
        - results
        properties:
          results:
            type: array
            items:
              $ref: '#/components/schemas/BatchResult'
            description: One result per text, in request order.
      description: The response to `texts` or `records`.
    BatchResult:
      allOf:
      - $ref: '#/components/schemas/Prediction'
      - type: object
        properties:
          version:
            type:
            - integer
            - 'null'
            format: int64
            description: The version that predicted this text. Present only while the model has a canary.
            minimum: 0
            maximum: 4294967295
      description: The prediction for one text of a batch.
    CalibrationBin:
      type: object
      description: A bin of predicted probability in the reliability diagram.
      required:
      - from
      - to
      - count
      - confidence
      - accuracy
      properties:
        accuracy:
          type: number
          format: double
          description: The fraction of the predictions in the bin that were correct.
        confidence:
          type: number
          format: double
          description: The mean predicted probability in the bin.
        count:
          type: integer
          description: The number of predictions in the bin.
          minimum: 0
        from:
          type: number
          format: double
          description: The lower bound of the bin.
        to:
          type: number
          format: double
          description: The upper bound of the bin.
    CanarySetting:
      type: object
      required:
      - version
      - share
      properties:
        share:
          type: number
          format: double
          description: |-
            The fraction of texts to route to the canary. A given text is always routed to the same
            version.
          maximum: 1
          minimum: 0
        version:
          type: integer
          format: int64
          description: The number of the canary version.
          minimum: 0
          maximum: 4294967295
      additionalProperties: false
    CanaryStats:
      type: object
      description: Traffic statistics of a canary version.
      required:
      - version
      - texts
      properties:
        recent:
          oneOf:
          - $ref: '#/components/schemas/TrafficSummary'
            description: Statistics of the latest 1,000 texts. Absent if there are none.
          - type: 'null'
        texts:
          type: integer
          format: int64
          description: The number of texts that the canary version has predicted.
          minimum: 0
        version:
          type: integer
          format: int64
          description: The number of the canary version.
          minimum: 0
          maximum: 4294967295
    ClassResult:
      type: object
      description: The metrics of one label.
      required:
      - label
      - precision
      - recall
      - f1
      - support
      properties:
        f1:
          type: number
          format: double
          description: The harmonic mean of `precision` and `recall`.
        label:
          type: string
          description: The label's name.
        precision:
          type: number
          format: double
          description: The fraction of the predictions of this label that were correct.
        recall:
          type: number
          format: double
          description: The fraction of the rows with this label for which it was predicted.
        support:
          type: integer
          description: The number of rows with this label.
          minimum: 0
    Column:
      type: object
      description: A column of the file.
      required:
      - name
      - samples
      properties:
        name:
          type: string
          description: |-
            The name to pass in `text_column` or `label_column`. A duplicate name has a suffix such as
            `(2)`, and an unnamed column is identified by its number.
        samples:
          type: array
          items:
            type: string
          description: Up to three distinct values, truncated to 60 characters.
    ConfusionCell:
      type: object
      description: A cell of the confusion matrix.
      required:
      - actual
      - predicted
      - count
      properties:
        actual:
          type: string
          description: The true label.
        count:
          type: integer
          description: The number of rows with this pair of labels.
          minimum: 0
        predicted:
          type: string
          description: The predicted label.
    CreateKeyRequest:
      type: object
      description: The parameters of a new API key.
      required:
      - name
      - role
      - models
      properties:
        explain:
          type:
          - boolean
          - 'null'
          description: 'Whether predictions for this key include explanation terms. Default: `true`.'
        models:
          type: array
          items:
            type: string
          description: |-
            The models that the key can access. `*` matches all models. A model that a `predict` key
            lists by name requires an API key for predictions from then on.
          maxItems: 1000
          minItems: 1
        name:
          type: string
          description: A name that identifies the key's owner or purpose.
          maxLength: 200
          minLength: 1
        rate_per_second:
          type:
          - number
          - 'null'
          format: double
          description: 'The rate limit, in requests per second per replica. Default: unlimited.'
          maximum: 1000000
          minimum: 0.001
        role:
          $ref: '#/components/schemas/KeyRole'
          description: The key's permissions.
      additionalProperties: false
    CreateKeyResponse:
      allOf:
      - $ref: '#/components/schemas/KeyInfo'
      - type: object
        required:
        - key
        properties:
          key:
            type: string
            description: The secret, to send as a bearer token. It cannot be retrieved later.
      description: A newly created API key.
    Disagreement:
      type: object
      required:
      - live
      - shadow
      - count
      properties:
        count:
          type: integer
          format: int64
          minimum: 0
        live:
          type: string
          description: The active version's prediction.
        shadow:
          type: string
          description: The shadow's prediction.
    DriftAlert:
      type: object
      description: A signal that has drifted.
      required:
      - signal
      - observed
      - expected
      properties:
        expected:
          type: number
          format: double
          description: The value on the validation rows. For `labels`, the distance due to sampling error alone.
        observed:
          type: number
          format: double
          description: |-
            The signal's value on the latest 400 texts. For `labels`, the total variation distance from
            the expected distribution: the fraction of texts whose label would have to change.
        signal:
          $ref: '#/components/schemas/DriftSignal'
    DriftSignal:
      type: string
      description: A statistic that is monitored for drift.
      enum:
      - off_topic
      - confidence
      - labels
      - value
    DryRun:
      type: object
      description: How the corpus and the test file are parsed.
      required:
      - corpus
      properties:
        corpus:
          $ref: '#/components/schemas/Summary'
        test:
          oneOf:
          - $ref: '#/components/schemas/Summary'
          - type: 'null'
      additionalProperties: false
    EraseRequest:
      type: object
      description: A request to erase texts.
      required:
      - contains
      properties:
        contains:
          type: string
          description: The case-insensitive substring to search for, such as an email address.
          maxLength: 1000
          minLength: 1
      additionalProperties: false
    EraseResponse:
      type: object
      description: The result of an erasure, including the versions that may still contain the data.
      required:
      - erased
      - versions
      properties:
        cancelled_jobs:
          type: array
          items:
            $ref: '#/components/schemas/Id'
          description: |-
            The model's unfinished jobs, which were cancelled because they could have stored the texts
            again.
        erased:
          type: integer
          description: The number of erased examples, including those that only inactive versions had.
          minimum: 0
        unchecked_versions:
          type: array
          items:
            type: integer
            format: int64
            minimum: 0
            maximum: 4294967295
          description: The versions that could not be checked, because their training rows are not stored.
        versions:
          type: array
          items:
            type: integer
            format: int64
            minimum: 0
            maximum: 4294967295
          description: |-
            The versions that were trained on the erased texts. Their model files contain words from
            those texts until the versions are deleted.
    ErrorBody:
      type: object
      description: The body of an error response from the native routes.
      required:
      - error
      properties:
        error:
          $ref: '#/components/schemas/ApiError'
          description: The error.
    EvaluateResponse:
      allOf:
      - $ref: '#/components/schemas/Evaluation'
        description: The evaluation results.
      - type: object
        required:
        - model
        - version
        - corpus
        properties:
          corpus:
            $ref: '#/components/schemas/Summary'
            description: How the corpus was parsed.
          model:
            $ref: '#/components/schemas/ModelName'
            description: The model's name.
          version:
            type: integer
            format: int64
            description: The number of the evaluated version. The starter model is version 0.
            minimum: 0
            maximum: 4294967295
      description: The evaluation of a version on an uploaded corpus.
    Evaluation:
      type: object
      description: A model's results on labelled rows. Lists that do not apply to the task are empty.
      required:
      - task
      - rows
      - metrics
      - classes
      - confusion
      - most_confused
      - calibration
      - thresholds
      - threshold_curve
      - scatter
      - suspects
      - conflicts
      - warnings
      properties:
        calibration:
          type: array
          items:
            $ref: '#/components/schemas/CalibrationBin'
          description: 'The reliability diagram: the observed accuracy in each bin of predicted probability.'
        classes:
          type: array
          items:
            $ref: '#/components/schemas/ClassResult'
          description: The metrics of each label.
        conflicts:
          type: array
          items:
            $ref: '#/components/schemas/LabelConflict'
          description: Duplicate texts with conflicting labels.
        confusion:
          type: array
          items:
            $ref: '#/components/schemas/ConfusionCell'
          description: The confusion matrix, as its non-zero cells.
        metrics:
          $ref: '#/components/schemas/Metrics'
          description: The aggregate metrics.
        most_confused:
          type: array
          items:
            $ref: '#/components/schemas/ConfusionCell'
          description: The largest off-diagonal cells of the confusion matrix.
        rows:
          type: integer
          description: The number of evaluated rows.
          minimum: 0
        scatter:
          type: array
          items:
            type: array
            items:
              type: number
              format: double
          description: 'Regression: a sample of `[actual, predicted]` pairs.'
        suspects:
          type: array
          items:
            $ref: '#/components/schemas/SuspectedLabelError'
          description: Up to 200 rows with a suspected label error, in descending order of confidence.
        suspects_unlisted:
          type: integer
          description: The number of suspected label errors that `suspects` omits.
          minimum: 0
        task:
          $ref: '#/components/schemas/Task'
          description: The model's task.
        threshold_curve:
          type: array
          items:
            $ref: '#/components/schemas/OperatingPoint'
          description: Precision against coverage or recall, over the full range of thresholds.
        thresholds:
          type: array
          items:
            $ref: '#/components/schemas/ThresholdAdvice'
          description: The recommended threshold for each of several target precisions.
        warnings:
          type: array
          items:
            type: string
          description: Warnings about the data and the reliability of the metrics.
    EvaluationMethod:
      type: string
      description: The source of the rows on which a report's metrics are computed.
      enum:
      - held_out
      - cross_validation
      - test_file
    ExampleInput:
      type: object
      description: |-
        A text or a record, with at most one of `label`, `labels` and `value`. An example with none of
        them is unlabelled.
      properties:
        id:
          oneOf:
          - $ref: '#/components/schemas/LenientString'
            description: 'A client-supplied id of up to 200 bytes. Default: an id derived from the text.'
          - type: 'null'
        label:
          oneOf:
          - $ref: '#/components/schemas/LenientString'
            description: The label, for a classification model.
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/LenientString'
          description: The labels, for a multi-label model. An empty list means that no label applies.
        origin:
          oneOf:
          - $ref: '#/components/schemas/Origin'
            description: The source of the example.
          - type: 'null'
        random_sample:
          type: boolean
          description: |-
            Whether the text was sampled independently of the model's prediction, so that it can be used
            for unbiased evaluation.
        record:
          oneOf:
          - $ref: '#/components/schemas/RecordCells'
            description: 'An alternative to `text`: an object whose keys are the training file''s column names.'
          - type: 'null'
        text:
          type:
          - string
          - 'null'
          description: The example's text.
        time:
          type:
          - string
          - 'null'
          format: date-time
          description: When the example was stored. Ignored in requests, so that an export can be uploaded again.
        value:
          type:
          - number
          - 'null'
          format: double
          description: The target value, for a regression model.
      additionalProperties: false
    ExampleInputList:
      type: object
      description: Examples to add or update.
      required:
      - examples
      properties:
        examples:
          type: array
          items:
            $ref: '#/components/schemas/ExampleInput'
          description: |-
            Each example replaces the stored example with the same id, and any stored examples that have
            the same text and no client-supplied id.
      additionalProperties: false
    ExamplePage:
      type: object
      description: One page of a model's examples, oldest first.
      required:
      - total
      - examples
      - next
      properties:
        examples:
          type: array
          items:
            $ref: '#/components/schemas/ExampleInput'
          description: The examples on this page.
        next:
          type:
          - string
          - 'null'
          description: The cursor to pass as `next` to get the next page. Null on the last page.
        total:
          type: integer
          description: The number of examples that match the filters, across all pages.
          minimum: 0
    FeedbackRequest:
      type: object
      description: A text or a record with its ground truth, which is exactly one of `label`, `labels` and `value`.
      properties:
        id:
          oneOf:
          - $ref: '#/components/schemas/LenientString'
            description: 'Your ID for the example, such as a ticket number. Default: an ID derived from the text.'
          - type: 'null'
        label:
          oneOf:
          - $ref: '#/components/schemas/LenientString'
            description: The correct label, for a single-label model.
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/LenientString'
          description: The correct labels, for a multi-label model.
        model:
          oneOf:
          - $ref: '#/components/schemas/ModelName'
            description: 'The model''s name. Default: `default`.'
          - type: 'null'
        random_sample:
          type: boolean
          description: |-
            Set this to `true` only if the text was sampled regardless of whether the prediction was
            correct. Such feedback is used to estimate accuracy in production.
        record:
          oneOf:
          - $ref: '#/components/schemas/RecordCells'
            description: 'An alternative to `text`: an object whose keys are the training file''s column names.'
          - type: 'null'
        text:
          type:
          - string
          - 'null'
          description: The text.
        value:
          type:
          - number
          - 'null'
          format: double
          description: The correct value, for a regression model.
      additionalProperties: false
    FeedbackResponse:
      type: object
      description: The result of storing feedback.
      required:
      - model
      - id
      properties:
        agreed:
          type:
          - boolean
          - 'null'
          description: Whether the prediction matches the feedback. Absent for regression.
        answered:
          description: 'The active version''s prediction: a label, a list of labels or a number.'
        id:
          type: string
          description: The example's id.
        model:
          $ref: '#/components/schemas/ModelName'
          description: The model's name.
        new_labels:
          type: array
          items:
            type: string
          description: |-
            The labels in the feedback that the active version does not have. The next version will
            include them, so check their spelling.
        version:
          type:
          - integer
          - 'null'
          format: int64
          description: The version that was active, if any.
          minimum: 0
          maximum: 4294967295
    FeedbackStats:
      type: object
      description: Feedback statistics per version.
      required:
      - versions
      properties:
        versions:
          type: array
          items:
            $ref: '#/components/schemas/VersionFeedback'
          description: The versions that were active when feedback was received, oldest first.
    FlatErrorBody:
      type: object
      description: The body of an error response from the Hugging Face and Open Inference Protocol routes.
      required:
      - error
      properties:
        error:
          type: string
          description: A human-readable description of the cause and the remedy.
    Format:
      type: string
      description: A supported file format.
      enum:
      - csv
      - tsv
      - jsonl
      - json
      - fasttext
      - xlsx
      - parquet
      - folder
      - xls
      - ods
      - mbox
      - rasa
    Health:
      type: object
      required:
      - status
      - release
      properties:
        release:
          type: string
          description: The termwise release number.
        status:
          type: string
          description: The status, which is always `ok`.
    HfFunction:
      type: string
      description: |-
        If specified, it must match the model's task: `softmax` for classification, `sigmoid` for
        multi-label and `none` for regression.
      enum:
      - softmax
      - sigmoid
      - none
    HfInputs:
      oneOf:
      - type: string
      - type: array
        items:
          type: string
      description: A text, or a list of texts.
    HfParameters:
      type: object
      properties:
        add_special_tokens: {}
        batch_size: {}
        function_to_apply:
          oneOf:
          - $ref: '#/components/schemas/HfFunction'
          - type: 'null'
        max_length: {}
        padding: {}
        return_all_scores:
          type:
          - boolean
          - 'null'
          description: '`false` is equivalent to a `top_k` of 1, and `true` lists all labels.'
        top_k:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The number of labels to list. Default: all.'
          minimum: 1
          maximum: 4294967295
        truncation:
          description: Ignored, like the other transformer tokenizer parameters below. Texts are never truncated.
        truncation_direction: {}
      additionalProperties: false
    HfRequest:
      type: object
      required:
      - inputs
      properties:
        inputs:
          $ref: '#/components/schemas/HfInputs'
        options:
          type:
          - object
          - 'null'
          description: Ignored. Older clients send caching and model-loading options here.
        parameters:
          oneOf:
          - $ref: '#/components/schemas/HfParameters'
          - type: 'null'
      additionalProperties: false
    HfScore:
      type: object
      required:
      - label
      - score
      properties:
        label:
          type: string
          description: The label; `value` for a regression model.
        rule:
          type:
          - string
          - 'null'
          description: The rule that selected the label. Present only on the first label.
        score:
          type: number
          format: float
          description: |-
            The label's probability, or the predicted value. It is 0 for a `fallback_label` that is not
            one of the model's labels.
        starter:
          type: boolean
          description: Present, and true, when the built-in starter model made the prediction.
    Id:
      type: string
      description: The id of a job, and of the files of the version that the job creates. Ids sort by creation time.
      example: 019b7ec2a1c45f0e9d3b7a61
      pattern: ^[0-9a-f]{24}$
    InferParameters:
      type: object
      description: Unknown parameters are ignored, because the protocol lets clients add their own.
      properties:
        binary_data_output:
          type:
          - boolean
          - 'null'
          description: Returns every output in binary, unless the output's `binary_data` overrides this.
        min_confidence:
          type:
          - number
          - 'null'
          format: float
          description: The probability below which a prediction is uncertain, as in `/predict`.
          maximum: 1
          minimum: 0
        threshold:
          type:
          - number
          - 'null'
          format: float
          description: The decision threshold for the positive label or for each tag, as in `/predict`.
          maximum: 1
          minimum: 0
    InferRequest:
      type: object
      required:
      - inputs
      properties:
        id:
          type:
          - string
          - 'null'
          description: Returned unchanged in the response.
        inputs:
          type: array
          items:
            $ref: '#/components/schemas/InputTensor'
          description: One BYTES tensor named `text`.
          maxItems: 1
          minItems: 1
        model_name:
          type:
          - string
          - 'null'
          description: Ignored. The KServe client repeats the model name from the path here.
        outputs:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/RequestedOutput'
          description: 'The outputs to return. Default: all.'
        parameters:
          oneOf:
          - $ref: '#/components/schemas/InferParameters'
          - type: 'null'
      additionalProperties: false
    InferResponse:
      type: object
      required:
      - model_name
      - model_version
      - id
      - outputs
      properties:
        id:
          type: string
          description: The request's `id`, or an empty string.
        model_name:
          type: string
        model_version:
          type: string
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/OutputTensor'
        parameters:
          type:
          - object
          - 'null'
          description: '`{"starter": true}` when the built-in starter model made the predictions.'
    InputParameters:
      type: object
      properties:
        binary_data_size:
          type:
          - integer
          - 'null'
          format: int64
          description: The size of the binary data, in bytes.
          minimum: 0
          maximum: 4294967295
    InputTensor:
      type: object
      required:
      - name
      - datatype
      - shape
      - data
      properties:
        data:
          type: array
          items: {}
          description: The texts, as a flat or nested list. Omit this when the texts follow the JSON in binary.
        datatype:
          type: string
          pattern: ^BYTES$
        name:
          type: string
          pattern: ^text$
        parameters:
          oneOf:
          - $ref: '#/components/schemas/InputParameters'
          - type: 'null'
        shape:
          type: array
          items:
            type: integer
            format: int64
            minimum: 0
            maximum: 4294967295
          description: The tensor's dimensions. Any shape is accepted, and each element is one text.
      additionalProperties: false
    Job:
      type: object
      description: A training job.
      required:
      - id
      - model
      - state
      - stage
      - progress
      - created_at
      - updated_at
      - activated
      - warnings
      properties:
        activated:
          type: boolean
          description: Whether the new version was activated.
        corpus:
          oneOf:
          - $ref: '#/components/schemas/Summary'
            description: How the corpus was parsed.
          - type: 'null'
        created_at:
          type: string
          format: date-time
          description: When the job was submitted.
        error:
          oneOf:
          - $ref: '#/components/schemas/ApiError'
            description: The error, if the job failed.
          - type: 'null'
        held_back:
          type:
          - string
          - 'null'
          description: Why the promotion gate held the version back, and how to activate it anyway.
        id:
          $ref: '#/components/schemas/Id'
          description: The job's id.
        metrics:
          oneOf:
          - $ref: '#/components/schemas/Metrics'
            description: Metrics on rows that were excluded from fitting.
          - type: 'null'
        model:
          $ref: '#/components/schemas/ModelName'
          description: The name of the model that the job trains.
        pretrained:
          oneOf:
          - $ref: '#/components/schemas/PretrainedUse'
            description: |-
              Which pretrained resources were used and how much they improved the model, or why none were
              used.
          - type: 'null'
        progress:
          type: number
          format: float
          description: The job's progress, from 0 to 1.
        stage:
          type: string
          description: A short name for the job's current stage.
          example: done
        state:
          $ref: '#/components/schemas/JobState'
          description: The job's state.
        test:
          oneOf:
          - $ref: '#/components/schemas/Summary'
            description: How the test file was parsed.
          - type: 'null'
        trained_on:
          oneOf:
          - $ref: '#/components/schemas/TrainingProvenance'
            description: The provenance of the training data.
          - type: 'null'
        updated_at:
          type: string
          format: date-time
          description: The time of the job's last heartbeat or, for a finished job, when it finished.
        version:
          type:
          - integer
          - 'null'
          format: int64
          description: The number of the version that the job created.
          minimum: 0
          maximum: 4294967295
        warnings:
          type: array
          items:
            type: string
          description: Human-readable warnings about the corpus, the training run and the new version.
    JobList:
      type: object
      description: A list of jobs.
      required:
      - jobs
      properties:
        jobs:
          type: array
          items:
            $ref: '#/components/schemas/Job'
          description: The jobs, newest first.
    JobState:
      type: string
      description: The state of a job. `succeeded`, `failed` and `cancelled` are final.
      enum:
      - queued
      - running
      - succeeded
      - failed
      - cancelled
    KeyInfo:
      type: object
      description: An API key's metadata, without its secret.
      required:
      - id
      - name
      - role
      - models
      - explain
      - created_at
      properties:
        created_at:
          type: string
          format: date-time
          description: When the key was created.
        explain:
          type: boolean
          description: Whether predictions for this key include explanation terms.
        id:
          $ref: '#/components/schemas/Id'
          description: The key's id, which is used to revoke it.
        models:
          type: array
          items:
            type: string
          description: The models that the key can access. `*` matches all models.
        name:
          type: string
          description: A name that identifies the key's owner or purpose.
        rate_per_second:
          type:
          - number
          - 'null'
          format: double
          description: The key's rate limit, in requests per second per replica.
        role:
          $ref: '#/components/schemas/KeyRole'
    KeyList:
      type: object
      description: A list of API keys.
      required:
      - keys
      properties:
        keys:
          type: array
          items:
            $ref: '#/components/schemas/KeyInfo'
          description: The keys, oldest first.
    KeyRole:
      type: string
      description: The permissions of an API key on its models. Each role includes the preceding roles.
      enum:
      - predict
      - teach
      - admin
    LabelConflict:
      type: object
      description: A text that occurs more than once with different labels.
      required:
      - text
      - lines
      - labels
      properties:
        ids:
          type: array
          items:
            type: string
          description: The example id for each entry of `lines`, if the rows are stored examples.
        labels:
          type: array
          items:
            type: string
          description: The label for each entry of `lines`.
        lines:
          type: array
          items:
            type: integer
            format: int64
            minimum: 0
            maximum: 4294967295
          description: The line numbers on which the text occurs.
        rows:
          type: array
          items:
            type: integer
            format: int64
            minimum: 0
            maximum: 4294967295
          description: The spreadsheet row numbers, if they differ from `lines`.
        text:
          type: string
          description: The first 200 characters of the text.
    LabelCounts:
      type: object
      description: The number of examples per label.
      required:
      - labels
      - labelled
      - unlabelled
      - renamed
      properties:
        labelled:
          type: integer
          description: |-
            The number of examples that have a target: a label, a possibly empty list of labels, or a
            number.
          minimum: 0
        labels:
          type: object
          description: Maps each label to its example count.
          additionalProperties:
            type: integer
            minimum: 0
          propertyNames:
            type: string
        renamed:
          type: object
          description: Maps each label that was renamed after the active version was trained to its new name.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        unlabelled:
          type: integer
          description: The number of examples that have no target.
          minimum: 0
    LabelRule:
      type: object
      description: A rule that assigns a label to texts that contain any of `words`, or that match `pattern`.
      required:
      - name
      - label
      properties:
        label:
          type: string
          description: The label to assign, which must be one of the model's labels.
        name:
          type: string
          description: The name that identifies the rule in predictions.
        pattern:
          type:
          - string
          - 'null'
          description: A regular expression.
        words:
          type:
          - array
          - 'null'
          items:
            type: string
          description: Words or phrases, matched case-insensitively.
      additionalProperties: false
    LabelTerms:
      type: object
      description: The terms with the largest weights for one label.
      required:
      - for
      - against
      properties:
        against:
          type: array
          items:
            $ref: '#/components/schemas/WeightedTerm'
          description: The terms that lower the label's score, largest absolute weight first.
        for:
          type: array
          items:
            $ref: '#/components/schemas/WeightedTerm'
          description: The terms that raise the label's score, largest weight first.
        label:
          type:
          - string
          - 'null'
          description: The label; `null` for a regression model.
    LearningCurvePoint:
      type: object
      description: A point of the learning curve.
      required:
      - rows
      - score
      properties:
        rows:
          type: integer
          description: The number of training rows.
          minimum: 0
        score:
          type: number
          format: double
          description: The validation accuracy, micro-F1 or R², depending on the task.
    LenientString:
      type:
      - string
      - number
      - boolean
    MailPart:
      type: string
      description: A part of an email that can be removed before feature extraction.
      enum:
      - markup
      - quotes
      - signatures
    Message:
      type: array
      items:
        $ref: '#/components/schemas/MessagePart'
      description: 'A message as a list of parts: text, option names and setting names.'
    MessagePart:
      oneOf:
      - type: object
        description: Text to display verbatim. It may quote a user's text.
        required:
        - text
        properties:
          text:
            type: string
            description: Text to display verbatim. It may quote a user's text.
      - type: object
        description: The name of a request option, as its form field is spelled.
        required:
        - option
        properties:
          option:
            type: string
            description: The name of a request option, as its form field is spelled.
      - type: object
        description: The name of a server setting, as its configuration key is spelled.
        required:
        - setting
        properties:
          setting:
            type: string
            description: The name of a server setting, as its configuration key is spelled.
      description: One segment of a message.
    Metrics:
      type: object
      description: The aggregate metrics. Metrics that do not apply to the task are omitted.
      required:
      - loss
      - loss_standard_error
      - beats_baseline
      properties:
        accuracy:
          type:
          - number
          - 'null'
          format: double
          description: The fraction of rows whose prediction matches the labels exactly.
        accuracy_interval:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: |-
            The 95% Wilson interval of the accuracy. In a training report, the interval is wider for a
            small corpus, and its upper bound includes the expected gain from also fitting the final
            model on the validation rows.
        baseline_accuracy:
          type:
          - number
          - 'null'
          format: double
          description: The accuracy of always predicting the most frequent label, or set of labels.
        beats_baseline:
          type: boolean
          description: Whether the model is significantly better than a baseline that ignores the text.
        calibration_error:
          type:
          - number
          - 'null'
          format: double
          description: |-
            The expected calibration error: the mean absolute difference between confidence and
            accuracy, over 15 bins weighted by size.
        log_loss:
          type:
          - number
          - 'null'
          format: double
          description: The mean negative log-probability of the true label.
        loss:
          type: number
          format: double
          description: |-
            The mean loss per row, by which versions are compared: the error rate, 1 − F1 of the row's
            labels, or the squared error.
        loss_standard_error:
          type: number
          format: double
          description: The standard error of `loss`.
        macro_f1:
          type:
          - number
          - 'null'
          format: double
          description: The unweighted mean of the per-label F1 scores.
        mae:
          type:
          - number
          - 'null'
          format: double
          description: Mean absolute error.
        micro_f1:
          type:
          - number
          - 'null'
          format: double
          description: 'Multi-label: the F1 score over all pairs of row and label.'
        r2:
          type:
          - number
          - 'null'
          format: double
          description: 'The coefficient of determination: the fraction of the variance that the model explains.'
        rmse:
          type:
          - number
          - 'null'
          format: double
          description: Root mean squared error.
        roc_auc:
          type:
          - number
          - 'null'
          format: double
          description: The area under the ROC curve. With more than two labels, the mean of the one-vs-rest areas.
        roc_auc_low_fpr:
          type:
          - number
          - 'null'
          format: double
          description: The partial area under the ROC curve for false-positive rates up to 0.1, divided by 0.1.
    MinuteStats:
      type: object
      description: The traffic statistics of one minute.
      required:
      - start
      - texts
      properties:
        mean:
          type:
          - number
          - 'null'
          format: double
          description: The mean top probability or, for regression, the mean value. Absent if there were no texts.
        start:
          type: string
          format: date-time
        texts:
          type: integer
          format: int64
          minimum: 0
        uncertain:
          type:
          - number
          - 'null'
          format: double
          description: The fraction of predictions that were uncertain.
    ModelList:
      type: object
      description: A list of models.
      required:
      - models
      - starter
      properties:
        models:
          type: array
          items:
            $ref: '#/components/schemas/ModelSummary'
          description: The models, sorted by name.
        starter:
          type: boolean
          description: Whether the built-in starter model serves predictions because no model has been trained.
    ModelMetadata:
      type: object
      required:
      - name
      - versions
      - platform
      - inputs
      - outputs
      properties:
        inputs:
          type: array
          items:
            $ref: '#/components/schemas/TensorMetadata'
        name:
          type: string
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/TensorMetadata'
        platform:
          type: string
        versions:
          type: array
          items:
            type: string
          description: The versions that the caller can request, or only the version in the path if there is one.
    ModelName:
      type: string
      description: 'A model''s name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.'
      example: default
      pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
    ModelReady:
      type: object
      required:
      - name
      - ready
      properties:
        name:
          type: string
        ready:
          type: boolean
    ModelSettings:
      type: object
      description: A model's settings. A field in a prediction request overrides the setting of the same name.
      properties:
        base_rates:
          type:
          - object
          - 'null'
          description: |-
            The class priors in production traffic, such as `{"spam": 0.01}`. Probabilities, `bias` and
            the recommended thresholds are adjusted to these priors.
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        canary:
          oneOf:
          - $ref: '#/components/schemas/CanarySetting'
            description: A version that serves a fraction of the traffic.
          - type: 'null'
        collect:
          type:
          - number
          - 'null'
          format: double
          description: The fraction of predicted texts to sample at random and store as unlabelled examples.
          maximum: 1
          minimum: 0
        fallback_label:
          type:
          - string
          - 'null'
          description: The label to return for an uncertain prediction. It does not have to be a label of the model.
        min_confidence:
          type:
          - number
          - 'null'
          format: double
          description: A prediction whose confidence is below this value is marked `uncertain`.
          maximum: 1
          minimum: 0
        retrain_after:
          type:
          - integer
          - 'null'
          format: int64
          description: Retrain automatically after this many new labelled examples. The promotion gate applies.
          minimum: 1
          maximum: 4294967295
        rules:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/LabelRule'
          description: Rules that override the prediction. The first rule that matches a text sets its label.
        shadow:
          oneOf:
          - $ref: '#/components/schemas/ShadowSetting'
            description: A version that also scores the traffic. Its predictions are not returned to clients.
          - type: 'null'
        threshold:
          type:
          - number
          - 'null'
          format: double
          description: |-
            The decision threshold: for the positive label in binary classification, or for every label
            in multi-label classification.
          maximum: 1
          minimum: 0
      additionalProperties: false
    ModelSummary:
      type: object
      description: A model and its versions.
      required:
      - name
      - active
      - versions
      properties:
        active:
          type:
          - integer
          - 'null'
          format: int64
          description: The number of the active version. Null if no version has been activated.
          minimum: 0
          maximum: 4294967295
        closed:
          type: boolean
          description: Whether predictions require an API key.
        damage:
          type:
          - string
          - 'null'
          description: The error, if the model's log is corrupt. Activating a version restores predictions.
        name:
          $ref: '#/components/schemas/ModelName'
          description: The model's name.
        versions:
          type: array
          items:
            $ref: '#/components/schemas/VersionListItem'
          description: The model's versions, oldest first.
    ModelVersionRef:
      type: object
      description: The version that made the prediction.
      required:
      - model
      - version
      properties:
        model:
          type: string
          description: The model's name.
        starter:
          type: boolean
          description: Present, and true, when the built-in starter model was used because no model is trained yet.
        version:
          type: integer
          format: int64
          description: The version number. 0 is the built-in starter model.
          minimum: 0
          maximum: 4294967295
    MonitoringResponse:
      type: object
      description: |-
        Traffic statistics of a model's active version, on the responding replica, since that replica
        loaded the version.
      required:
      - model
      - version
      - texts
      - minutes
      - drifting
      - drift
      - dormant
      properties:
        canary:
          oneOf:
          - $ref: '#/components/schemas/CanaryStats'
          - type: 'null'
        dormant:
          type: array
          items:
            type: string
          description: The settings that are incompatible with the version and are not applied, each with a reason.
        drift:
          type: array
          items:
            $ref: '#/components/schemas/DriftAlert'
          description: The signals that have drifted.
        drifting:
          type: boolean
          description: Whether `recent` has drifted from `expected`.
        expected:
          oneOf:
          - $ref: '#/components/schemas/TrafficSummary'
            description: |-
              The same statistics on the version's validation rows. Absent if the version did not record
              them, in which case drift detection is disabled.
          - type: 'null'
        feedback:
          oneOf:
          - $ref: '#/components/schemas/VersionFeedback'
            description: The version's feedback statistics, across all replicas.
          - type: 'null'
        minutes:
          type: array
          items:
            $ref: '#/components/schemas/MinuteStats'
          description: Per-minute statistics for the last hour, oldest first.
        model:
          $ref: '#/components/schemas/ModelName'
          description: The model's name.
        recent:
          oneOf:
          - $ref: '#/components/schemas/TrafficSummary'
            description: Statistics of the latest 1,000 texts. Absent if there are none.
          - type: 'null'
        shadow:
          oneOf:
          - $ref: '#/components/schemas/ShadowStats'
          - type: 'null'
        texts:
          type: integer
          format: int64
          description: The number of texts that the version has predicted.
          minimum: 0
        version:
          type: integer
          format: int64
          description: The number of the active version.
          minimum: 0
          maximum: 4294967295
    Offsets:
      type: string
      description: The unit of span offsets.
      enum:
      - chars
      - utf16
      - bytes
    OperatingPoint:
      type: object
      description: The precision and the coverage at one value of a request's `min_confidence` or `threshold`.
      required:
      - setting
      - threshold
      - precision
      - handled
      properties:
        handled:
          type: number
          format: double
          description: |-
            For `min_confidence`, the coverage: the fraction of texts at or above the threshold. For
            `threshold`, the recall: the fraction of true labels that were predicted.
        precision:
          type: number
          format: double
          description: The fraction of the predictions at or above the threshold that were correct.
        setting:
          $ref: '#/components/schemas/ThresholdKind'
          description: The request field to set.
        threshold:
          type: number
          format: double
          description: The value of the request field.
    Origin:
      type: string
      description: The source of an example.
      enum:
      - upload
      - feedback
      - picked
      - collected
    OutputParameters:
      type: object
      properties:
        binary_data:
          type:
          - boolean
          - 'null'
          description: |-
            Returns the data in binary after the JSON. `Inference-Header-Content-Length` then gives the
            length of the JSON.
    OutputTensor:
      type: object
      description: An output tensor, flattened in row-major order.
      required:
      - name
      - datatype
      - shape
      properties:
        data:
          type:
          - array
          - 'null'
          items: {}
          description: Absent when the data follows the JSON in binary.
        datatype:
          type: string
        name:
          type: string
        parameters:
          type:
          - object
          - 'null'
          description: Contains `binary_data_size` when the data is in binary.
        shape:
          type: array
          items:
            type: integer
            format: int64
    PredictRequest:
      type: object
      description: |-
        The input and the prediction options. Specify exactly one of `text`, `texts`, `record` and
        `records`.
      properties:
        explain:
          type:
          - string
          - 'null'
          description: 'The label to explain. Default: the predicted label.'
        min_confidence:
          type:
          - number
          - 'null'
          format: float
          description: A prediction with a lower probability is marked `uncertain`.
          maximum: 1
          minimum: 0
        model:
          type:
          - string
          - 'null'
          description: 'The model''s name. Default: `default`.'
        offsets:
          oneOf:
          - $ref: '#/components/schemas/Offsets'
            description: 'The unit of `spans`. Default: `chars`.'
          - type: 'null'
        record:
          oneOf:
          - $ref: '#/components/schemas/RecordCells'
            description: An object keyed by the column names of the training file. Each term then has a `field`.
          - type: 'null'
        records:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/RecordCells'
          description: A batch of records. `results` lists their predictions in the same order.
        text:
          type:
          - string
          - 'null'
          description: The text to classify.
        texts:
          type:
          - array
          - 'null'
          items:
            type: string
          description: A batch of texts. `results` lists their predictions in the same order.
        threshold:
          type:
          - number
          - 'null'
          format: float
          description: |-
            The decision threshold: for the positive label of a binary model, or for every label of a
            multi-label model.
          maximum: 1
          minimum: 0
        top_labels:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The number of probabilities to list. Default: all.'
          minimum: 1
          maximum: 4294967295
        top_terms:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The number of terms to list. Default: 5. 0 omits the explanation and its fields.'
          minimum: 0
          maximum: 4294967295
        version:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The version number. Default: the active version.'
          minimum: 0
          maximum: 4294967295
        watch:
          type:
          - boolean
          - 'null'
          description: |-
            `false` marks the texts as test traffic, which is excluded from metrics, drift detection,
            shadow scoring and traffic sampling.
      additionalProperties: false
      oneOf:
      - required:
        - text
        properties:
          text:
            type: string
      - required:
        - texts
        properties:
          texts:
            type: array
      - required:
        - record
        properties:
          record:
            type: object
            additionalProperties: true
      - required:
        - records
        properties:
          records:
            type: array
    PredictResponse:
      type: object
      description: The prediction for `text` or `record`. For `texts` or `records`, `results` contains one prediction per input.
      required:
      - model
      - version
      properties:
        model:
          type: string
          description: The model's name.
        starter:
          type: boolean
          description: Present, and true, when the built-in starter model was used because no model is trained yet.
        version:
          type: integer
          format: int64
          description: The version number. 0 is the built-in starter model.
          minimum: 0
          maximum: 4294967295
        bias:
          type: number
          format: float
          description: The part of the score that is independent of the terms.
        coverage:
          type: number
          format: float
          description: The fraction of the text's words that occurred in the training data.
        explained:
          type: string
          description: The label that `terms`, `bias`, `rest` and `score` refer to.
        label:
          type: string
          description: The predicted label of a classification model.
        labels:
          type: array
          items:
            type: string
          description: The predicted labels of a multi-label model, most probable first.
        probabilities:
          type: object
          description: Each label's probability, highest first. A regression model has none.
          additionalProperties:
            type: number
            format: float
          propertyNames:
            type: string
        reason:
          $ref: '#/components/schemas/UncertaintyReason'
          description: The reason why the prediction is uncertain.
        rest:
          type: number
          format: float
          description: The sum of the contributions of all unlisted terms.
        rule:
          type: string
          description: |-
            The name of the server rule that overrode the label. The probabilities and the terms are
            still those of the model.
        score:
          type: number
          format: float
          description: '`bias` + the listed contributions + `rest`.'
        terms:
          type: array
          items:
            $ref: '#/components/schemas/Term'
          description: The terms with the largest absolute contributions to the score, in descending order.
        uncertain:
          type: boolean
          description: Whether the prediction needs human review.
        value:
          type: number
          format: float
          description: |-
            The prediction of a regression model: its `score`, clamped to the range of the training
            targets.
        results:
          type: array
          items:
            $ref: '#/components/schemas/BatchResult'
          description: One result per text, in request order.
    Prediction:
      type: object
      description: A model's prediction for one text.
      required:
      - coverage
      - uncertain
      properties:
        bias:
          type: number
          format: float
          description: The part of the score that is independent of the terms.
        coverage:
          type: number
          format: float
          description: The fraction of the text's words that occurred in the training data.
        explained:
          type: string
          description: The label that `terms`, `bias`, `rest` and `score` refer to.
        label:
          type: string
          description: The predicted label of a classification model.
        labels:
          type: array
          items:
            type: string
          description: The predicted labels of a multi-label model, most probable first.
        probabilities:
          type: object
          description: Each label's probability, highest first. A regression model has none.
          additionalProperties:
            type: number
            format: float
          propertyNames:
            type: string
        reason:
          $ref: '#/components/schemas/UncertaintyReason'
          description: The reason why the prediction is uncertain.
        rest:
          type: number
          format: float
          description: The sum of the contributions of all unlisted terms.
        rule:
          type: string
          description: |-
            The name of the server rule that overrode the label. The probabilities and the terms are
            still those of the model.
        score:
          type: number
          format: float
          description: '`bias` + the listed contributions + `rest`.'
        terms:
          type: array
          items:
            $ref: '#/components/schemas/Term'
          description: The terms with the largest absolute contributions to the score, in descending order.
        uncertain:
          type: boolean
          description: Whether the prediction needs human review.
        value:
          type: number
          format: float
          description: |-
            The prediction of a regression model: its `score`, clamped to the range of the training
            targets.
    PretrainedComponent:
      type: string
      description: The way in which training used a pretrained encoder.
      enum:
      - none
      - words
      - encoder
    PretrainedUse:
      type: object
      description: The transfer learning that a model used, and its effect on the validation score.
      required:
      - used
      - label_names
      - unlabelled
      - made_up
      - note
      properties:
        encoder:
          type:
          - string
          - 'null'
          description: The encoder's name or directory.
        gain:
          type:
          - number
          - 'null'
          format: double
          description: |-
            The increase in validation accuracy, micro-F1 or R². Absent if there were too few rows to
            measure it.
        label_names:
          type: integer
          description: The number of label names that were used as training samples.
          minimum: 0
        made_up:
          type: integer
          description: The number of augmented texts that were used for distillation.
          minimum: 0
        note:
          type: string
          description: A readable summary, or the reason why transfer learning was skipped.
        unlabelled:
          type: integer
          description: The number of unlabelled texts that were used for distillation or self-training.
          minimum: 0
        used:
          $ref: '#/components/schemas/PretrainedComponent'
          description: The kind of transfer learning that was used.
    PublishResponse:
      type: object
      description: The result of saving a new version.
      required:
      - model
      - version
      - activated
      properties:
        activated:
          type: boolean
          description: Whether the new version was activated.
        held_back:
          type:
          - string
          - 'null'
          description: Why the promotion gate held the version back, and how to activate it anyway.
        model:
          $ref: '#/components/schemas/ModelName'
          description: The model's name.
        version:
          type: integer
          format: int64
          description: The new version's number.
          minimum: 0
          maximum: 4294967295
        warnings:
          type: array
          items:
            type: string
          description: |-
            The promotion gate's warnings, whether or not it held the version back, and the settings that
            are incompatible with the new version.
    Readiness:
      type: object
      required:
      - ready
      - models
      - store_reachable
      properties:
        models:
          type: integer
          description: The number of models that serve predictions.
          minimum: 0
        ready:
          type: boolean
          description: Whether the server is ready, which is always `true` in a 200 response.
        store_reachable:
          type: boolean
          description: Whether the last poll of the store succeeded. Predictions continue during a store outage.
    RecordCells:
      type: object
      description: Values keyed by the column names of the training file.
      additionalProperties: true
    RenameLabelsRequest:
      type: object
      description: A request to rename labels.
      required:
      - rename
      properties:
        rename:
          type: object
          description: A map from old to new label names. Renaming a label to an existing name merges the two.
          additionalProperties:
            type: string
          propertyNames:
            type: string
      additionalProperties: false
    RenameLabelsResponse:
      type: object
      description: The result of renaming labels.
      required:
      - renamed
      properties:
        renamed:
          type: integer
          description: The number of examples whose labels changed. Predictions change with the next version.
          minimum: 0
    Report:
      allOf:
      - $ref: '#/components/schemas/Evaluation'
        description: The evaluation results.
      - type: object
        required:
        - algorithm
        - recipe
        - penalty
        - rows_fitted
        - method
        - tried
        properties:
          algorithm:
            $ref: '#/components/schemas/Algorithm'
            description: The selected algorithm.
          hard_rows:
            type: integer
            description: |-
              The number of training rows that are corrections or were selected for difficulty. They are a
              biased sample, so they are excluded from the metrics.
            minimum: 0
          learning_curve:
            type: array
            items:
              $ref: '#/components/schemas/LearningCurvePoint'
            description: |-
              The validation score of the selected candidate by number of training rows, before
              distillation. If the curve is still rising, more labelled rows will improve the model.
          left_out:
            type: array
            items:
              $ref: '#/components/schemas/MailPart'
            description: The parts of an email that are removed before feature extraction.
          method:
            $ref: '#/components/schemas/EvaluationMethod'
            description: The source of the evaluated rows.
          min_count:
            type: integer
            format: int64
            description: |-
              The minimum document frequency: the model stores no word, n-gram or category that occurs in
              fewer distinct texts. Wordpieces of the token embeddings are exempt.
            minimum: 0
            maximum: 4294967295
          penalty:
            type: number
            format: float
            description: The selected regularization strength.
          pretrained:
            oneOf:
            - $ref: '#/components/schemas/PretrainedUse'
              description: The transfer learning that was used.
            - type: 'null'
          recipe:
            type: string
            description: A description of the selected feature configuration.
          representative:
            type: boolean
            description: |-
              False if so many rows are a biased sample that the metrics underestimate performance on
              typical texts.
          rows_fitted:
            type: integer
            description: The number of rows that the final model was fitted on.
            minimum: 0
          shared_test_rows:
            type: integer
            description: |-
              The number of test rows that are also in the training corpus. They are excluded from the
              metrics.
            minimum: 0
          tried:
            type: array
            items:
              $ref: '#/components/schemas/Trial'
            description: 'All candidates of the hyperparameter search: the selected one, then the others, best first.'
      description: The results of model selection, and the model's metrics on rows that it was not fitted on.
    RequestedOutput:
      type: object
      required:
      - name
      properties:
        name:
          type: string
          description: |-
            `label`, `probabilities`, `classes` or `uncertain`; for regression, `value` or `uncertain`.
            A model with rules also has `rule`, and a model with a canary also has `version`.
        parameters:
          oneOf:
          - $ref: '#/components/schemas/OutputParameters'
          - type: 'null'
      additionalProperties: false
    SampleRow:
      type: object
      description: A preview of one parsed row.
      required:
      - line
      - text
      - label
      properties:
        label:
          type: string
          description: The label, the labels joined with commas, or the regression target.
        line:
          type: integer
          format: int64
          description: The line number, or the row number in a format without lines.
          minimum: 0
          maximum: 4294967295
        record:
          type: object
          description: The value of each input column, truncated to 300 characters, if the row is read as a record.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        text:
          type: string
          description: The text, truncated to 300 characters.
    SelectedText:
      type: object
      required:
      - index
      - text
      properties:
        index:
          type: integer
          description: The zero-based index of the text in `texts`.
          minimum: 0
        text:
          type: string
          description: The text.
    SelectionRequest:
      type: object
      description: The unlabelled texts to select from.
      required:
      - texts
      properties:
        count:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The number of texts to select. Default: 20.'
          minimum: 0
          maximum: 4294967295
        model:
          oneOf:
          - $ref: '#/components/schemas/ModelName'
            description: 'The model''s name. Default: `default`.'
          - type: 'null'
        texts:
          type: array
          items:
            type: string
          description: The candidate texts.
        version:
          type:
          - integer
          - 'null'
          format: int64
          description: 'The version number. Default: the active version.'
          minimum: 0
          maximum: 4294967295
      additionalProperties: false
    SelectionResponse:
      type: object
      required:
      - model
      - results
      properties:
        model:
          type: string
          description: The model's name.
        results:
          type: array
          items:
            $ref: '#/components/schemas/SelectedText'
          description: The selected texts, most informative first.
        version:
          type:
          - integer
          - 'null'
          format: int64
          description: |-
            The version whose uncertainty determined the selection. Absent if the model has no active
            version, in which case the texts are selected for diversity alone.
          minimum: 0
          maximum: 4294967295
    ServerLive:
      type: object
      required:
      - live
      properties:
        live:
          type: boolean
    ServerMetadata:
      type: object
      required:
      - name
      - version
      - extensions
      properties:
        extensions:
          type: array
          items:
            type: string
        name:
          type: string
        version:
          type: string
    ShadowSetting:
      type: object
      required:
      - version
      properties:
        version:
          type: integer
          format: int64
          description: The number of the shadow version.
          minimum: 0
          maximum: 4294967295
      additionalProperties: false
    ShadowStats:
      type: object
      description: A comparison of the shadow's predictions with the active version's, before rules and fallback.
      required:
      - version
      - compared
      - disagreed
      - skipped
      - disagreements
      properties:
        agreement:
          type:
          - number
          - 'null'
          format: double
          description: The fraction of texts with equal labels. Absent for regression, or if no text was compared.
        compared:
          type: integer
          format: int64
          description: The number of texts that both versions predicted.
          minimum: 0
        disagreed:
          type: integer
          format: int64
          description: The number of texts for which the labels differ.
          minimum: 0
        disagreements:
          type: array
          items:
            $ref: '#/components/schemas/Disagreement'
          description: The most frequent disagreements.
        mean_difference:
          type:
          - number
          - 'null'
          format: double
          description: For regression, the mean absolute difference between the predicted values.
        skipped:
          type: integer
          format: int64
          description: The number of texts that were skipped because the shadow queue was full.
          minimum: 0
        version:
          type: integer
          format: int64
          description: The shadow's version number.
          minimum: 0
          maximum: 4294967295
    SingleResponse:
      allOf:
      - $ref: '#/components/schemas/ModelVersionRef'
      - $ref: '#/components/schemas/Prediction'
      description: The response to `text` or `record`.
    Skipped:
      type: object
      description: A skipped row.
      required:
      - line
      - reason
      properties:
        line:
          type: integer
          format: int64
          description: The line number, or the row number in a format without lines.
          minimum: 0
          maximum: 4294967295
        reason:
          type: string
          description: The reason that the row was skipped.
        row:
          type:
          - integer
          - 'null'
          format: int64
          description: The spreadsheet row number, if line breaks inside cells make it differ from `line`.
          minimum: 0
          maximum: 4294967295
    Summary:
      type: object
      description: 'How a file was parsed: its format, columns, row counts and warnings.'
      required:
      - format
      - task
      - text_columns
      - label_column
      - rows_used
      - rows_skipped
      - skipped
      - labels
      - columns
      - sample
      - warnings
      properties:
        columns:
          type: array
          items:
            $ref: '#/components/schemas/Column'
          description: The first 200 non-empty columns of the file.
        encoding:
          type:
          - string
          - 'null'
          description: The character encoding of a text format.
        field_columns:
          type: array
          items:
            type: string
          description: The columns that were read as categorical features.
        format:
          $ref: '#/components/schemas/Format'
          description: The file format, as detected from the content.
        label_column:
          type: string
          description: The name of the label column. The names of several label columns are joined with commas.
        labels:
          type: object
          description: The number of rows with each label; empty for regression.
          additionalProperties:
            type: integer
            minimum: 0
          propertyNames:
            type: string
        rows_skipped:
          type: integer
          description: The number of rows skipped. Blank rows, title rows and the header are not counted.
          minimum: 0
        rows_unlabelled:
          type: integer
          description: |-
            The number of skipped rows that have a text and a blank label. These rows are kept as
            unlabelled texts.
          minimum: 0
        rows_used:
          type: integer
          description: The number of rows used, including duplicates.
          minimum: 0
        sample:
          type: array
          items:
            $ref: '#/components/schemas/SampleRow'
          description: The first rows, as parsed.
        skipped:
          type: array
          items:
            $ref: '#/components/schemas/Skipped'
          description: The first 1,000 skipped rows.
        task:
          $ref: '#/components/schemas/Task'
          description: The task, as requested or as inferred from the labels.
        text_columns:
          type: array
          items:
            type: string
          description: The columns that were concatenated to form the text.
        warning_parts:
          type: array
          items:
            $ref: '#/components/schemas/Message'
          description: The same warnings in structured form, with option names as separate parts.
        warnings:
          type: array
          items:
            type: string
          description: Warnings about parsing decisions that should be verified.
    SuspectedLabelError:
      type: object
      description: A row whose label is confidently contradicted by a model fitted without that row.
      required:
      - line
      - text
      - label
      - suggested
      - confidence
      properties:
        confidence:
          type: number
          format: double
          description: The confidence that the label is wrong, from 0 to 1.
        id:
          type:
          - string
          - 'null'
          description: The example id, if the row is a stored example.
        label:
          type: string
          description: The row's label, labels or target value in the file.
        line:
          type: integer
          format: int64
          description: The line number in the file, or 0 for an example that did not come from a file.
          minimum: 0
          maximum: 4294967295
        row:
          type:
          - integer
          - 'null'
          format: int64
          description: The spreadsheet row number, if line breaks inside cells make it differ from `line`.
          minimum: 0
          maximum: 4294967295
        suggested:
          type: string
          description: The model's prediction for the row.
        text:
          type: string
          description: The first 200 characters of the text.
    Task:
      type: string
      description: The type of target that a model predicts.
      enum:
      - classification
      - multilabel
      - regression
    TensorMetadata:
      type: object
      required:
      - name
      - datatype
      - shape
      properties:
        datatype:
          type: string
        name:
          type: string
        shape:
          type: array
          items:
            type: integer
            format: int64
          description: The tensor's dimensions, where -1 is the number of texts.
    Term:
      type: object
      description: A word, n-gram or custom feature, with its contribution to the score.
      required:
      - term
      - contribution
      - spans
      properties:
        contribution:
          type: number
          format: float
          description: |-
            The amount added to the score. A positive value supports the explained label, and a negative
            value opposes it.
        field:
          type:
          - string
          - 'null'
          description: The column that contains the term, if the input is a record.
        spans:
          type: array
          items:
            type: array
            items:
              type: integer
              minimum: 0
          description: |-
            The `[start, end)` offsets of each occurrence in the original text, or in the value of
            `field`.
        term:
          type: string
          description: The case-folded term. PII is replaced by a description, such as `a phone number`.
    ThresholdAdvice:
      allOf:
      - $ref: '#/components/schemas/OperatingPoint'
        description: The recommended threshold, with its precision and coverage.
      - type: object
        required:
        - target_precision
        - advice
        properties:
          advice:
            type: string
            description: The recommendation as readable text.
          assumed_share:
            type:
            - number
            - 'null'
            format: double
            description: |-
              For the threshold of a binary classifier: the prior of the positive label that the precision
              assumes.
          target_precision:
            type: number
            format: double
            description: The precision that the operating point is selected to reach.
      description: The recommended operating point for a target precision.
    ThresholdKind:
      type: string
      description: A request field that trades precision against coverage.
      enum:
      - min_confidence
      - threshold
    TopTermsResponse:
      type: object
      required:
      - model
      - version
      - labels
      properties:
        labels:
          type: array
          items:
            $ref: '#/components/schemas/LabelTerms'
          description: One entry per label. A regression model has a single entry.
        model:
          $ref: '#/components/schemas/ModelName'
        version:
          type: integer
          format: int64
          minimum: 0
          maximum: 4294967295
    TrafficSummary:
      type: object
      description: Summary statistics of a set of predictions.
      required:
      - texts
      - labels
      - uncertain
      - off_topic
      properties:
        confidence:
          type:
          - number
          - 'null'
          format: double
          description: The mean top probability.
        labels:
          type: object
          description: For each label, the fraction of texts for which it is the most probable.
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        off_topic:
          type: number
          format: double
          description: The fraction of predictions that were uncertain because of `off_topic` or `no_evidence`.
        texts:
          type: integer
          description: The number of texts.
          minimum: 0
        uncertain:
          type: number
          format: double
          description: |-
            The fraction of predictions that were uncertain. The training baseline does not apply
            `min_confidence`.
        value:
          type:
          - number
          - 'null'
          format: double
          description: The mean predicted value of a regression model.
    TrainResponse:
      oneOf:
      - $ref: '#/components/schemas/Job'
      - $ref: '#/components/schemas/DryRun'
    TrainingProvenance:
      type: object
      description: The provenance of a version's training data.
      required:
      - examples
      - unlabelled
      - as_of
      - kept
      properties:
        as_of:
          type: string
          format: date-time
          description: Changes to the examples up to this time are included.
        examples:
          type: object
          description: The number of labelled rows per origin.
          additionalProperties:
            type: integer
            minimum: 0
          propertyNames:
            type: string
        file:
          oneOf:
          - $ref: '#/components/schemas/UploadedFile'
            description: The uploaded corpus file, if there was one.
          - type: 'null'
        kept:
          type: boolean
          description: Whether all the training rows are stored.
        mode:
          oneOf:
          - $ref: '#/components/schemas/UploadMode'
            description: Whether the file's rows replaced or extended those of the previous upload.
          - type: 'null'
        unlabelled:
          type: integer
          description: The number of unlabelled texts.
          minimum: 0
    Trial:
      type: object
      description: One candidate of the hyperparameter search.
      required:
      - algorithm
      - recipe
      - penalty
      - rows
      - loss
      - score
      - chosen
      properties:
        algorithm:
          $ref: '#/components/schemas/Algorithm'
          description: The candidate's algorithm.
        chosen:
          type: boolean
          description: Whether this candidate was selected for the final model.
        loss:
          type: number
          format: double
          description: The model selection loss on the validation rows; lower is better.
        penalty:
          type: number
          format: float
          description: The regularization strength.
        recipe:
          type: string
          description: A description of the feature configuration.
        rows:
          type: integer
          description: |-
            The number of training rows. Weak candidates are eliminated on a subsample, so compare only
            trials with the same number of rows.
          minimum: 0
        score:
          type: number
          format: double
          description: The validation accuracy, micro-F1 or R², depending on the task.
    UncertaintyReason:
      type: string
      description: The reason why a prediction is uncertain.
      enum:
      - no_evidence
      - off_topic
      - low_confidence
    UploadMode:
      type: string
      description: How an uploaded file is combined with the rows of the previous upload.
      enum:
      - replace
      - add
    UploadedFile:
      type: object
      description: The metadata of an uploaded file.
      required:
      - bytes
      - sha256
      properties:
        bytes:
          type: integer
          format: int64
          description: The file size, in bytes.
          minimum: 0
        name:
          type:
          - string
          - 'null'
          description: The file name from the multipart form. Absent for a raw request body.
        sha256:
          type: string
          description: The file's SHA-256 digest, in hexadecimal.
    VersionDetail:
      allOf:
      - $ref: '#/components/schemas/VersionListItem'
        description: The version's summary, as in the model's list of versions.
      - type: object
        required:
        - model
        properties:
          corpus:
            oneOf:
            - $ref: '#/components/schemas/Summary'
              description: How the corpus file was parsed. Absent if the version was trained on the stored examples.
            - type: 'null'
          model:
            $ref: '#/components/schemas/ModelName'
            description: The model's name.
          options:
            type:
            - object
            - 'null'
            description: The training options. An option is null if the hyperparameter search selected its value.
          report:
            oneOf:
            - $ref: '#/components/schemas/Report'
              description: The full training report.
            - type: 'null'
      description: The details of a version. An imported version has no `options`, `corpus` or `report`.
    VersionFeedback:
      type: object
      description: Statistics of the feedback that was received while a version was active.
      required:
      - version
      - received
      - corrections
      - random_sample
      properties:
        accuracy:
          type:
          - number
          - 'null'
          format: double
          description: The accuracy on the random sample. Absent if the sample is empty, and for regression.
        accuracy_interval:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: The 95% confidence interval of `accuracy`.
        corrections:
          type: integer
          description: |-
            The number of feedback examples that differ from the prediction. Many clients send only
            corrections, so this count does not give an error rate.
          minimum: 0
        random_sample:
          type: integer
          description: |-
            The number of feedback examples that were sent with `random_sample`, or that label
            consecutive collected texts.
          minimum: 0
        received:
          type: integer
          description: The total number of feedback examples.
          minimum: 0
        rmse:
          type:
          - number
          - 'null'
          format: double
          description: For regression, the root mean squared error on the random sample.
        version:
          type: integer
          format: int64
          description: The version number.
          minimum: 0
          maximum: 4294967295
    VersionListItem:
      allOf:
      - $ref: '#/components/schemas/VersionSummary'
        description: The metadata that was recorded when the version was created.
      - type: object
        required:
        - version
        - active
        properties:
          active:
            type: boolean
            description: Whether this is the active version.
          version:
            type: integer
            format: int64
            description: The version number. Numbers start at 1 and are never reused.
            minimum: 0
            maximum: 4294967295
      description: One entry in a list of versions.
    VersionSource:
      type: string
      description: How a version was created.
      enum:
      - trained
      - imported
    VersionSummary:
      type: object
      description: The metadata that is recorded when a version is created.
      required:
      - created_at
      - source
      - task
      - labels
      - terms
      - file_bytes
      properties:
        columns:
          type: array
          items:
            type: string
          description: |-
            The columns of a `record`, if the version was trained on several: first the text columns,
            then the categorical columns.
        created_at:
          type: string
          format: date-time
          description: When the version was saved.
        field_columns:
          type: array
          items:
            type: string
          description: The categorical columns among `columns`.
        file_bytes:
          type: integer
          description: The size of the model file, in bytes.
          minimum: 0
        held_back:
          type:
          - string
          - 'null'
          description: Why the promotion gate held the version back when it was created with `activate=auto`.
        job:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The id of the job that trained the version.
          - type: 'null'
        labels:
          type: array
          items:
            type: string
          description: The version's labels. Empty for regression.
        metrics:
          oneOf:
          - $ref: '#/components/schemas/Metrics'
            description: The validation metrics. Absent for an imported version.
          - type: 'null'
        positive_label:
          type:
          - string
          - 'null'
          description: For binary classification, the label that `threshold` applies to.
        rows_fitted:
          type:
          - integer
          - 'null'
          description: The number of training rows. Absent for an imported version.
          minimum: 0
        source:
          $ref: '#/components/schemas/VersionSource'
          description: Whether the version was trained or imported.
        task:
          $ref: '#/components/schemas/Task'
          description: The version's prediction task.
        terms:
          type: integer
          description: The number of terms that have weights in the model.
          minimum: 0
        trained_on:
          oneOf:
          - $ref: '#/components/schemas/TrainingProvenance'
            description: The provenance of the training data. Absent for an imported version.
          - type: 'null'
    WeightedTerm:
      type: object
      description: A term and its weight.
      required:
      - term
      - weight
      properties:
        term:
          type: string
          description: A word, an n-gram or a custom feature.
        weight:
          type: number
          format: float
          description: The contribution of one occurrence to the score, before length normalization.
  securitySchemes:
    adminToken:
      type: http
      scheme: bearer
      description: The admin token, or an API key with the route's `x-role`.
    predictionKey:
      type: http
      scheme: bearer
      description: Any API key, `prediction_key` or the admin token. A token is needed only if the model requires authentication or `prediction_key` is set.
tags:
- name: Prediction
  description: Classify texts and explain the predictions.
- name: Training
  description: Train and evaluate versions, and manage jobs.
- name: Examples
  description: Manage a model's training examples and feedback.
- name: Models
  description: Manage models, their versions and their settings.
- name: Keys
  description: Manage API keys and access to models.
- name: Hugging Face
  description: Predict with the text-classification protocol.
- name: Open Inference Protocol
  description: Predict with the KServe V2 REST API.
- name: Operations
  description: Get health checks, metrics and this document.
