//! The language server: the reader and the planner behind the Language Server Protocol.

mod actions;
mod complete;
mod diagnose;
mod document;
mod inspect;
mod structure;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use lsp_server::{Connection, ErrorCode, Notification, ProtocolError, Request, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{
    ExecuteCommandParams, InitializeParams, MessageType, ShowMessageParams, TextDocumentIdentifier,
    TextDocumentPositionParams, Url,
};
use serde_json::{Value, json};

use actions::{APPLY, ApplyChoice};
use document::{OpenDocument, Roots};
use watch::Watcher;

struct LanguageServer<'a> {
    connection: &'a Connection,
    roots: Roots,
    documents: HashMap<Url, Arc<OpenDocument>>,
    watcher: Watcher,
}

/// Serves one editor until it asks to stop or goes away. With `dir`, that is the root for every patch.
pub fn serve(connection: &Connection, dir: Option<PathBuf>) -> Result<(), ProtocolError> {
    let (id, parameters) = connection.initialize_start()?;
    let about = json!({ "name": "ap", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": about }))?;
    let roots = Roots::new(dir, &serde_json::from_value::<InitializeParams>(parameters).unwrap_or_default());
    let sender = connection.sender.clone();
    let watcher = Watcher::start(move |diagnostics| {
        _ = sender.send(Notification::new(told::PublishDiagnostics::METHOD.into(), diagnostics).into());
    });
    let mut server = LanguageServer { connection, roots, documents: HashMap::default(), watcher };
    for message in &connection.receiver {
        match message {
            lsp_server::Message::Request(request) if connection.handle_shutdown(&request)? => break,
            lsp_server::Message::Request(request) => server.send(server.answer(request)),
            lsp_server::Message::Notification(notification) => _ = server.take(notification),
            lsp_server::Message::Response(_) => {}
        }
    }
    Ok(())
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL },
        "hoverProvider": true,
        "definitionProvider": true,
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "documentFormattingProvider": true,
        "completionProvider": { "triggerCharacters": ["/"] },
        "codeActionProvider": true,
        "executeCommandProvider": { "commands": [APPLY] },
    })
}

impl LanguageServer<'_> {
    /// An editor that has gone also ends the loop that reads from it.
    fn send(&self, message: impl Into<lsp_server::Message>) {
        _ = self.connection.sender.send(message.into());
    }

    fn take(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        let (uri, version, text) = match method.as_str() {
            told::DidOpenTextDocument::METHOD => {
                let item = serde_json::from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                (item.uri, item.version, Some(item.text))
            }
            told::DidChangeTextDocument::METHOD => {
                let mut change = serde_json::from_value::<lsp_types::DidChangeTextDocumentParams>(params)?;
                let Some(last) = change.content_changes.pop() else { return Ok(()) };
                (change.text_document.uri, change.text_document.version, Some(last.text))
            }
            told::DidCloseTextDocument::METHOD => {
                (serde_json::from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri, 0, None)
            }
            _ => return Ok(()),
        };
        let document = text.map(|text| Arc::new(OpenDocument::new(uri.clone(), version, text, &self.roots)));
        self.watcher.follow(uri.clone(), document.clone());
        match document {
            Some(document) => self.documents.insert(uri, document),
            None => self.documents.remove(&uri),
        };
        Ok(())
    }

    fn answer(&self, request: Request) -> Response {
        match request.method.as_str() {
            asked::HoverRequest::METHOD => respond::<asked::HoverRequest>(request, |it| {
                self.at(&it.text_document_position_params).and_then(|(document, at)| inspect::hover(document, at))
            }),
            asked::GotoDefinition::METHOD => respond::<asked::GotoDefinition>(request, |it| {
                let (document, at) = self.at(&it.text_document_position_params)?;
                Some(inspect::definition(document, at)?.into())
            }),
            asked::Completion::METHOD => respond::<asked::Completion>(request, |it| {
                self.at(&it.text_document_position).map(|(document, at)| complete::items(document, at).into())
            }),
            asked::DocumentSymbolRequest::METHOD => respond::<asked::DocumentSymbolRequest>(request, |it| {
                Some(structure::outline(self.open(&it.text_document)?).into())
            }),
            asked::FoldingRangeRequest::METHOD => {
                respond::<asked::FoldingRangeRequest>(request, |it| self.open(&it.text_document).map(structure::folds))
            }
            asked::Formatting::METHOD => {
                respond::<asked::Formatting>(request, |it| self.open(&it.text_document).and_then(structure::format))
            }
            asked::CodeActionRequest::METHOD => respond::<asked::CodeActionRequest>(request, |it| {
                let document = self.open(&it.text_document)?;
                Some(actions::at(document, document.offset(it.range.start)))
            }),
            asked::ExecuteCommand::METHOD => respond::<asked::ExecuteCommand>(request, |it| {
                let (typ, message) = match self.execute(it) {
                    Ok(message) => (MessageType::INFO, message),
                    Err(message) => (MessageType::ERROR, message),
                };
                self.send(Notification::new(told::ShowMessage::METHOD.into(), ShowMessageParams { typ, message }));
                None
            }),
            method => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("no method {method}")),
        }
    }

    fn execute(&self, mut command: ExecuteCommandParams) -> Result<String, String> {
        let choice = command.arguments.pop().filter(|_| command.command == APPLY).unwrap_or_default();
        let choice: ApplyChoice =
            serde_json::from_value(choice).map_err(|error| format!("unknown command: {error}"))?;
        let document = self.documents.get(&choice.uri).filter(|document| document.version == choice.version);
        let document = document.ok_or("The patch has changed since this was offered. Nothing was written.")?;
        let outcome = actions::apply(document, &choice.edits);
        self.watcher.follow(choice.uri, Some(document.clone()));
        outcome
    }

    fn open(&self, identifier: &TextDocumentIdentifier) -> Option<&OpenDocument> {
        self.documents.get(&identifier.uri).map(Arc::as_ref)
    }

    fn at(&self, place: &TextDocumentPositionParams) -> Option<(&OpenDocument, usize)> {
        self.open(&place.text_document).map(|document| (document, document.offset(place.position)))
    }
}

fn respond<R: asked::Request>(request: Request, answer: impl FnOnce(R::Params) -> R::Result) -> Response {
    match serde_json::from_value(request.params) {
        Ok(parameters) => Response::new_ok(request.id, answer(parameters)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
