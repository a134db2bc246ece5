# Evidence: the source of Temporal Server 1.31.0 (github.com/temporalio/temporal), and tests against
# that server. Seventeen writes have a `requestId`, but Temporal keeps no record of requests: an id
# lives, if at all, in the thing that it changed. So only the five that create something are keyed.
#
# These twelve are unprotected. They are never resent, and any `requestId` is yours to give.
#
#   SignalWorkflowExecution       The id stays with one run. After continue-as-new, the next run
#                                 takes the signal again (service/history/api/signalworkflow).
#   SignalWithStartWorkflow...    Once the run has closed, another starts whatever the id
#                                 (service/history/api/signalwithstartworkflow).
#   ResetWorkflowExecution        It needs an id, but the new run does not keep it, so a second copy
#                                 resets again (service/history/api/resetworkflow).
#   UpdateSchedule, PatchSchedule The workflow-backed scheduler takes them as signals, and the other
#                                 scheduler ignores the id (chasm/lib/scheduler/scheduler.go).
#   UpdateWorkerDeployment...     The id names an update of a workflow, and so stays with one run
#     VersionComputeConfig        (service/worker/workerdeployment/client.go).
#   PauseWorkflowExecution        The id is compared only until someone unpauses the workflow
#                                 (service/history/api/pauseworkflow).
#   TerminateActivityExecution,   The id stays with one run, so a late copy can stop the activity
#     RequestCancelActivity...    that has replaced it (chasm/lib/activity/activity.go).
#   UnpauseWorkflowExecution, RequestCancelWorkflowExecution, CreateWorkflowRule
#                                 The id is never compared.
overlay: 1.1.0
info:
  title: Surefoot's declarations for Temporal's HTTP API
  version: 2.0.0
actions:
  - target: $
    update:
      x-surefoot:
        package: { name: temporal }
  # Each of these keeps the id in what it creates, and answers a second copy as it did the first:
  # service/history/api/startworkflow/api.go (workflows and schedules), service/history/chasm_engine.go
  # (activities), and client.go and workflow.go in service/worker/workerdeployment.
  #
  # The limit: the id is lost when that thing is deleted or replaced. A start is recognised only by
  # the current run of its workflow id. If the workflow continues as new and then closes before the
  # start is resent, it starts again, unless the request has
  # `workflowIdReusePolicy: WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE`. Give that wherever you can.
  #
  # A 409 is "already exists", which is about the workflow's id and not the key.
  - target: $.paths.*[?match(@.operationId, 'Start(Workflow|Activity)Execution|Create(Schedule|WorkerDeployment|WorkerDeploymentVersion)')]
    update:
      x-surefoot:
        idempotency: { body: /requestId, conflict: ordinary }
  - target: $.paths.*[?@.operationId == 'QueryWorkflow' || @.operationId == 'FetchWorkerConfig']
    update:
      x-surefoot: { kind: query }
